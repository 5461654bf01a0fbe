"""Proposes segments wherever a label's probability rises and later falls, and describes each for the ranker.

Lengths here are in windows. A block is [T, 1 + V, C]: the fused distribution of each window, then each view's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabinscope_core.windows import Floats, Fused

LONGEST = 30
"""Longer activities are plain to see, and are left to Viterbi."""
BEFORE, AFTER = 8, 7
"""The context that is read on either side of a candidate."""
MIN_STEP = 0.015
MIN_MEAN = 0.04

Indices = NDArray[np.intp]


class Candidates(NamedTuple):
    """[N] each; `end` is exclusive."""

    label: Indices
    start: Indices
    end: Indices


def row_of(window: Fused, views: Sequence[str]) -> Floats:
    """One row of a block. The fused distribution stands in for a view that is absent."""
    assert window.distribution is not None
    return np.array([window.distribution, *(window.views.get(view, window.distribution) for view in views)])


def calm_row(is_background: Sequence[bool], views: int) -> Floats:
    """What is assumed beyond either end of a stretch, so that an activity that is cut off there has edges too."""
    calm = np.array(is_background, np.float32)
    return np.tile(0.9 * calm / calm.sum() + 0.1 / len(calm), (1 + views, 1))


def propose(block: Floats, first_start: int, ends: range, is_background: Sequence[bool]) -> Candidates:
    """The block must reach BEFORE rows before `first_start`, and AFTER rows past the last of `ends`."""
    p = block[:, 0]
    total = _running_total(p)

    def mean(at: Indices, label: Indices, first: int, stop: int) -> Floats:
        return (total[at + stop, label] - total[at + first, label]) / np.float32(stop - first)

    end, label = np.array(ends, np.intp)[:, None], np.flatnonzero(np.logical_not(is_background))
    falls = np.maximum(mean(end, label, -3, 0), p[end - 1, label]) - mean(end, label, 1, 4) > MIN_STEP
    rows, columns = np.nonzero(falls)
    end, label, length = end[rows], label[columns, None], np.arange(1, LONGEST + 1)
    start = np.maximum(end - length, first_start)
    rises = np.maximum(mean(start, label, 0, 2), p[start, label]) - mean(start, label, -4, -1) > MIN_STEP
    filled = total[end, label] - total[start, label] > MIN_MEAN * length + 0.15
    rows, columns = np.nonzero(rises & filled & (end - length >= first_start))
    return Candidates(label[rows, 0], start[rows, columns], end[rows, 0])


def describe(block: Floats, candidates: Candidates, is_background: Sequence[bool]) -> Floats:
    """Features [N, F]: the scores around both edges and inside, each view's opinion, the length and the label."""
    label, start, end = candidates
    channels = _channels(block, np.array(is_background))
    total, length = _running_total(channels), (end - start)[:, None]
    edges, at = np.stack([start, end], axis=1), label[:, None]
    near = channels[edges[..., None] + np.arange(-3, 3), at[..., None], :_EDGE_CHANNELS]
    before = (total[edges - 3, at] - total[edges - BEFORE, at])[..., :_EDGE_CHANNELS] / (BEFORE - 3)
    after = (total[edges + AFTER, at] - total[edges + 3, at])[..., :_EDGE_CHANNELS] / (AFTER - 3)
    inside = (total[end, label] - total[start, label]) / length
    every_label = (total[end, :, 0] - total[start, :, 0]) / length
    own = np.eye(len(is_background))[label]
    rival = (every_label * (1 - own) * np.logical_not(is_background)).max(axis=1)
    capped = np.minimum(length, 24)
    parts = (near, before, after, inside, rival, np.log(capped), capped / 12, inside[:, :1] * capped / 8)
    parts_flat = [each.reshape(len(label), -1) for each in (*parts, np.sqrt(every_label.clip(0)), own)]
    return np.concatenate(parts_flat, axis=1, dtype=np.float32)


_EDGE_CHANNELS = 6


def _channels(block: Floats, is_background: NDArray[np.bool_]) -> Floats:
    """[T, C, K]: K views of each label's evidence in each window."""
    p, views = block[:, 0], block[:, 1:]
    calm = (block * is_background).sum(axis=2)
    second, first = np.sort(p * ~is_background, axis=1)[:, -2:].T[..., None]
    channels = np.empty((*p.shape, 9 + 2 * views.shape[1]), np.float32)
    for index, channel in enumerate(
        (
            p,
            np.log(views + 0.003).mean(axis=1) / 3 + 1,
            views.max(axis=1),
            views.min(axis=1),
            calm[:, :1],
            np.where(p == first, second, first),  # The strongest other activity.
            p**2,
            p < 0.1,
            p == p.max(axis=1, keepdims=True),
            *views.swapaxes(0, 1),
            *calm[:, 1:].T[..., None],
        )
    ):
        channels[..., index] = channel
    return channels


def _running_total(rows: Floats) -> Floats:
    total = np.zeros((len(rows) + 1, *rows.shape[1:]), np.float32)
    np.cumsum(rows, axis=0, out=total[1:])
    return total
