"""Puts normalisation inside a network, so that it takes frames as ingest makes them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Classifier(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, body: nn.Module, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("mean", 255 * torch.tensor(mean), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(std), persistent=False)

    def forward(self, frames: Tensor) -> Tensor:
        """[B, T, H, W, 3], from 0 to 255, to the body's output. The body sees channels-last [B, 3, T, H, W]."""
        output: Tensor = self.body(((frames.float() - self.mean) / self.std).permute(0, 4, 1, 2, 3))
        return output
