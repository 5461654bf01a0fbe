"""transformers' VideoMAE, run on tokens that may each stand for several tubelets."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

from cabinscope_inference.models.tubelets import cut_tubelets, merge_runs, run_starts


class VideoMae(nn.Module):
    positions: Tensor

    def __init__(self, classes: int, frames: int, size: int, drop_below: float = 0, **shape: Any) -> None:
        """`shape` holds fields of `VideoMAEConfig`. A tubelet that changes by less than `drop_below` repeats."""
        from transformers import VideoMAEConfig, VideoMAEForVideoClassification  # It takes seconds.

        super().__init__()
        config = VideoMAEConfig(num_frames=frames, image_size=size, use_mean_pooling=True, **shape)
        config.num_labels = classes
        self.transformer: Any = VideoMAEForVideoClassification(config)
        self.drop_below = drop_below
        self.register_buffer("positions", self.transformer.videomae.embeddings.position_embeddings, persistent=False)

    def forward(self, clips: Tensor) -> Tensor:
        """[B, 3, T, H, W] to logits [B, classes]."""
        return self.classify(*self.tokenize(clips))

    def tokenize(self, clips: Tensor) -> tuple[Tensor, Tensor | None]:
        """Tokens [B, N, D], and the number of tubelets [B, N] in each, unless that is always one."""
        config, embeddings = self.transformer.config, self.transformer.videomae.embeddings
        tubelets = cut_tubelets(clips, config.tubelet_size, config.patch_size)
        kernel = embeddings.patch_embeddings.projection
        tokens = linear(tubelets.flatten(1, 2), kernel.weight.movedim(1, -1).flatten(1), kernel.bias)
        tokens = tokens + self.positions.to(tokens)
        return merge_runs(tokens, run_starts(tubelets, self.drop_below)) if self.drop_below else (tokens, None)

    def classify(self, x: Tensor, lengths: Tensor | None) -> Tensor:
        """A token counts as often as its length says, in attention and in the mean."""
        bias = None if lengths is None else (lengths.clamp(min=1).log() - 1e4 * (lengths == 0))[:, None, None]
        *layers, last = self.transformer.videomae.encoder.layer
        for layer in layers:
            x = x + _attend(layer, x, bias)
            x = x + layer.output.dense(layer.intermediate(layer.layernorm_after(x)))
        x = x + _attend(last, x, bias)
        # The last projection is linear, so it can come after the mean, and run on one token.
        x = _mean(x, lengths) + last.output.dense(_mean(last.intermediate(last.layernorm_after(x)), lengths))
        logits: Tensor = self.transformer.classifier(self.transformer.fc_norm(x))
        return logits


def _attend(layer: Any, x: Tensor, bias: Tensor | None) -> Tensor:
    heads, x = layer.attention.attention, layer.layernorm_before(x)
    shape = (heads.num_attention_heads, heads.attention_head_size)
    q, k, v = (each(x).unflatten(-1, shape).transpose(1, 2) for each in (heads.query, heads.key, heads.value))
    mixed: Tensor = layer.attention.output.dense(scaled_dot_product_attention(q, k, v, bias).transpose(1, 2).flatten(2))
    return mixed


def _mean(x: Tensor, lengths: Tensor | None) -> Tensor:
    if lengths is None:
        return x.mean(dim=1)
    return torch.sum(x * (lengths / lengths.sum(dim=1, keepdim=True))[..., None], dim=1)
