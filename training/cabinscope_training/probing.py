"""Fits a linear head on a frozen encoder, by ridge regression. One pass, in memory that does not grow with it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from cabinscope_core.windows import Pixels
from cabinscope_inference.heads import Head
from cabinscope_inference.runtimes import Runtime
from cabinscope_training.frames import Stretch, seconds_by_label

RIDGE = 1.0
"""In units of the embeddings' variance."""
SHARPNESS = 8.0
"""Turns the regression's output, from about 0 to 1, into logits."""
BATCH = 64


def fit_probe(
    encoder: Runtime, stretches: Sequence[Stretch], classes: int, advance: Callable[[float, float], None]
) -> Head:
    seconds = torch.tensor(seconds_by_label(stretches, classes))
    importance = (seconds.mean() / seconds) ** 0.5  # Rare labels count for more, as when training a network.
    total, done = sum(len(each.ticks) for each in stretches), 0
    remaining = _examples(stretches)
    origin = xx = xy = torch.zeros(())
    while batch := list(islice(remaining, BATCH)):
        labels = torch.tensor([label for _, label in batch])
        x = torch.from_numpy(encoder([clip for clip, _ in batch]))
        if not done:  # Embeddings lie close together: measuring from their midst keeps float32 exact enough.
            origin, size = x.mean(dim=0), x.shape[1] + 1
            xx, xy = torch.zeros(size, size), torch.zeros(size, classes)
        x = torch.cat([x - origin, torch.ones(len(x), 1)], dim=1)  # The last column is for the bias.
        weighted = (x * importance[labels, None]).T
        xx.addmm_(weighted, x)
        xy.addmm_(weighted, torch.eye(classes)[labels])
        done += len(batch)
        advance(done, total)
    count, mean = xx[-1, -1], xx[-1, :-1] / xx[-1, -1]
    variance = xx.diagonal()[:-1].sum() / count - mean @ mean
    xx.diagonal()[:-1] += RIDGE * variance + 1e-6 * count
    solution = SHARPNESS * torch.linalg.solve(xx, xy)
    weight, bias = solution[:-1].T, solution[-1]
    return Head(np.ascontiguousarray(weight.numpy()), (bias - weight @ origin).numpy())


def _examples(stretches: Sequence[Stretch]) -> Iterator[tuple[Pixels, int]]:
    return ((reel.clip(tick), label) for reel, ticks, label in stretches for tick in ticks)
