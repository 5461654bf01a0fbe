"""Run-length tokenization (Choudhury et al., NeurIPS 2024): tubelets that repeat become one token with a length.

Two changes keep the result close to that of every tubelet. Each is compared with the first of its run, not with the
one before it, so that a slow movement ends a run too. And a run's token is the mean of its members' tokens.
"""

import torch
from torch import Tensor
from torch.nn.functional import embedding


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
    members = tokens.unflatten(1, starts.shape[1:]).transpose(1, 2)
    starts = starts.transpose(1, 2).to(tokens.dtype)
    run = starts.cumsum(dim=2)
    together = (run[..., None] == run[..., None, :]).to(tokens.dtype)  # [B, P, S, S]
    lengths = together.sum(dim=3)
    means = (together / lengths[..., None]) @ members
    kept = starts.flatten(1).argsort(dim=1, descending=True)[:, : starts.flatten(1).int().sum(dim=1).max()]
    rows = kept + torch.arange(kept.shape[0], device=kept.device)[:, None] * tokens.shape[1]
    return embedding(rows, means.flatten(0, 2)), (lengths * starts).flatten()[rows]
