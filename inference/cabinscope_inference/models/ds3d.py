"""The dual-stream 3D residual network, DS3D (Fig. 2 and 3 of its paper)."""

import torch
from torch import Tensor, nn

from cabinscope_inference.models.blocks import Kernel, Residual, conv_norm, conv_norm_relu, pooled, stages

CONV3 = 1
"""The index of Conv3 among a stream's stages."""


def spatial_block(inputs: int, outputs: int, stride: int) -> Residual:
    """Eq. 2: x' = R(S(x)) + x, with S of 1x3x3."""
    return _block((1, 3, 3), inputs, outputs, stride)


def temporal_block(inputs: int, outputs: int, stride: int) -> Residual:
    """Eq. 3: x' = R(T(x)) + x, with T of 5x1x1."""
    return _block((5, 1, 1), inputs, outputs, stride)


def _block(first: Kernel, inputs: int, outputs: int, stride: int) -> Residual:
    mapping = nn.Sequential(conv_norm_relu(inputs, outputs, first, stride), conv_norm(outputs, outputs, (3, 3, 3)))
    return Residual(mapping, inputs, outputs, stride)


class DS3D(nn.Module):
    def __init__(self, classes: int, width: int = 64) -> None:
        super().__init__()
        widths = (width, width, 2 * width, 4 * width)
        self.stem = conv_norm_relu(3, width, (3, 7, 7), (1, 2, 2))
        self.spatial = stages(spatial_block, width, widths)
        self.temporal = stages(temporal_block, width, widths)
        self.head = nn.Linear(2 * widths[-1], classes)

    def forward(self, clips: Tensor) -> Tensor:
        """[B, 3, T, H, W] to logits [B, classes]."""
        shared = self.stem(clips)
        logits: Tensor = self.head(torch.cat([pooled(self.spatial(shared)), pooled(self.temporal(shared))], dim=1))
        return logits
