"""transformers' VideoMAE, behind the same interface as the 3D residual networks."""

from typing import Any

from torch import Tensor, nn
from transformers import VideoMAEConfig, VideoMAEForVideoClassification


class VideoMae(nn.Module):
    def __init__(self, classes: int, frames: int, size: int, **shape: Any) -> None:
        """`shape` holds fields of `VideoMAEConfig`."""
        super().__init__()
        config = VideoMAEConfig(num_frames=frames, image_size=size, use_mean_pooling=True, **shape)
        config.num_labels = classes
        self.transformer = VideoMAEForVideoClassification(config)

    def forward(self, clips: Tensor) -> Tensor:
        """[B, 3, T, H, W] to logits [B, classes]."""
        logits: Tensor = self.transformer(pixel_values=clips.transpose(1, 2)).logits
        return logits
