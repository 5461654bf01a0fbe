"""Draws training batches. Each depends only on the seed and its step, so a resumed run sees the same ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample
from torch.utils.data import Dataset

from cabinscope_core.windows import Pixels
from cabinscope_training.frames import Stretch, seconds_by_label


class Batches(Dataset[tuple[Tensor, Tensor]]):
    """uint8 clips [B, T, H, W, 3] and their labels [B]. Rare labels are drawn more often than they occur."""

    def __init__(self, stretches: Sequence[Stretch], classes: int, size: int, seed: int, splice: float) -> None:
        self._size, self._seed, self._splice = size, seed, splice
        self._stretches = [[each for each in stretches if each.label == label] for label in range(classes)]
        self._ends = [np.cumsum([len(each.ticks) for each in group]) for group in self._stretches]
        seconds = np.array(seconds_by_label(stretches, classes))
        self._shares = np.sqrt(seconds) / np.sqrt(seconds).sum()
        self.log_oversampling = torch.tensor(np.log(self._shares * seconds.sum() / seconds), dtype=torch.float32)
        """Added to the logits in training, this keeps the oversampling out of what the model learns."""

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng([self._seed, step])
        labels = random.choice(len(self._shares), self._size, p=self._shares)
        return torch.from_numpy(np.stack([self._example(label, random) for label in labels])), torch.from_numpy(labels)

    def _example(self, label: int, random: np.random.Generator) -> Pixels:
        clip = self._clip(label, random)
        if random.random() < self._splice:
            # Two drivers who do the same thing, side by side: what they share is the activity.
            edge = round(clip.shape[2] * random.uniform(0.3, 0.7))
            clip[:, :, edge:] = self._clip(label, random)[:, :, edge:]
        return clip

    def _clip(self, label: int, random: np.random.Generator) -> Pixels:
        ends = self._ends[label]
        position = random.integers(ends[-1])
        index = int(np.searchsorted(ends, position, side="right"))
        reel, ticks, _ = self._stretches[label][index]
        return reel.clip(ticks[position - ends[index]])


def jitter(clips: Tensor, strength: float, scale: float) -> Tensor:
    """Vary the camera's place and the colours, alike for each frame of a clip. Never mirror: sides are labels."""
    batch, frames, height, width, _ = clips.shape
    size = [round(scale * height), round(scale * width)]

    def spread(extent: float, *shape: int) -> Tensor:
        return (2 * torch.rand(batch, *shape, device=clips.device) - 1) * extent * strength

    angle, zoom = spread(0.2), (spread(0.2, 1) + spread(0.08, 2) - 0.05 * strength).exp()
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(batch, 2, 2)
    grid = affine_grid(torch.cat([turn * zoom[:, None], spread(0.2, 2, 1)], dim=2), [batch, 1, *size], False)
    planes = clips.permute(0, 1, 4, 2, 3).reshape(batch, -1, height, width).float() / 255
    moved = grid_sample(planes, grid, padding_mode="border", align_corners=False)
    x = moved.view(batch, frames, 3, *size).permute(0, 1, 3, 4, 2)
    grey = x.mean(dim=-1, keepdim=True)
    mix = torch.eye(3, device=clips.device) * (1 - 0.3 * strength) + spread(0.7, 3, 3)
    x = grey + ((x - grey).flatten(1, 3) @ mix).view_as(x)
    x = x.clamp(1e-3, 1) ** spread(0.5, 1, 1, 1, 1).exp() * (1 + spread(0.3, 1, 1, 1, 1) + spread(0.1, 1, 1, 1, 3))
    return 255 * x.clamp(0, 1)
