"""SigLIP's two towers, which put pictures and sentences in one space."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import AutoTokenizer, SiglipTextModel, SiglipVisionModel


class PictureEncoder(nn.Module):
    """With a `grid`, the picture's embedding is followed by those of its cells, which tell left from right."""

    def __init__(self, folder: Path, grid: int = 0) -> None:
        super().__init__()
        self.grid = grid
        self.tower = SiglipVisionModel.from_pretrained(folder)

    def forward(self, frames: Tensor) -> Tensor:
        """uint8 [B, T, H, W, 3] to unit vectors [B, D]: the mean direction of each clip's frames."""
        pixels = frames.flatten(0, 1).permute(0, 3, 1, 2).float() / 127.5 - 1
        resized = frames.shape[2] != self.tower.config.image_size
        output = self.tower(pixel_values=pixels, interpolate_pos_encoding=bool(resized))
        parts = [normalize(output.pooler_output.float(), dim=-1)]
        if self.grid:
            side = math.isqrt(int(output.last_hidden_state.shape[1]))
            patches = output.last_hidden_state.float().unflatten(1, (side, side))
            bands = [slice(side * i // self.grid, -(-side * (i + 1) // self.grid)) for i in range(self.grid)]
            cells = [patches[:, rows, columns].mean(dim=(1, 2)) for rows in bands for columns in bands]
            parts += [normalize(cell, dim=-1) / self.grid for cell in cells]
        return normalize(torch.cat(parts, dim=-1).unflatten(0, frames.shape[:2]).mean(dim=1), dim=-1)


@torch.inference_mode()
def embed_groups(folder: Path, groups: Sequence[Sequence[str]]) -> Tensor:
    """One unit vector [G, D] for each group of sentences: their mean direction."""
    tokenizer, tower = AutoTokenizer.from_pretrained(folder), SiglipTextModel.from_pretrained(folder)
    length = tower.config.max_position_embeddings
    means = []
    for group in groups:
        # The tower was trained on lower-case text, padded to its full length.
        lowered = [sentence.lower() for sentence in group]
        tokens = tokenizer(lowered, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        means.append(normalize(tower(tokens.input_ids).pooler_output, dim=-1).mean(dim=0))
    return normalize(torch.stack(means), dim=-1)
