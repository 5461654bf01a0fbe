"""Run-length tokenization (Choudhury et al., NeurIPS 2024): tubelets that repeat become one token with a length.

Two changes keep the result close to that of every tubelet. Each is compared with the first of its run, not with the
one before it, so that a slow movement ends a run too. And a run's token is the mean of its members' tokens.
"""

import torch
from torch import Tensor


def cut_tubelets(clips: Tensor, tubelet: int, patch: int) -> Tensor:
    """[B, 3, T, H, W] to [B, S, P, K]: S steps of P patches, each with its K values in the order t, y, x, colour."""
    _, _, frames, height, width = clips.shape
    shape = (-1, frames // tubelet, tubelet, height // patch, patch, width // patch, 3 * patch)
    return clips.permute(0, 2, 3, 4, 1).reshape(shape).permute(0, 1, 3, 5, 2, 4, 6).flatten(4).flatten(2, 3)


def run_starts(tubelets: Tensor, threshold: float) -> Tensor:
    """Whether each tubelet [B, S, P] begins a run."""
    first, *later = tubelets.unbind(dim=1)
    starts = [torch.ones_like(first[..., 0], dtype=torch.bool)]
    for each in later:
        starts.append((each - first).abs().mean(dim=-1) >= threshold)
        first = torch.where(starts[-1][..., None], each, first)
    return torch.stack(starts, dim=1)


def merge_runs(tokens: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
    """Tokens [B, S * P, D] to each run's mean [B, N, D] and length [B, N]. Runs of length 0 pad a clip with fewer."""
    run = starts.transpose(1, 2).flatten(1).cumsum(dim=1) - 1
    members = tokens.unflatten(1, starts.shape[1:]).transpose(1, 2).flatten(1, 2)
    empty = torch.zeros_like(members[:, : run[:, -1].max() + 1])
    lengths = empty[..., 0].scatter_add(1, run, torch.ones_like(members[..., 0]))
    return empty.scatter_add(1, run[..., None].expand_as(members), members) / lengths[..., None].clamp(min=1), lengths
