"""Learns view weights and the segment ranker from labelled scores, and calibrates the ranker by driver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from cabinscope_core.errors import InputError
from cabinscope_core.manifest import AnyView, Ensemble, Labelling
from cabinscope_core.score_files import ScoreFile
from cabinscope_core.windows import Floats, Fused
from cabinscope_localization import candidates
from cabinscope_localization.fitted import Description, Fitted, OperatingPoint, logit
from cabinscope_localization.offline import stretches
from cabinscope_localization.ranking import MIN_EXPECTED_IOU
from cabinscope_training import matching
from cabinscope_training.datasets import Dataset, Recording
from cabinscope_training.evaluation import Outcome, comparison, labelled_seconds, labels_at
from cabinscope_training.scores import Localization, fused

FOLDS = 4
NETWORKS = 5
STEPS, BATCH, HIDDEN = 1500, 256, 64
MAX_CANDIDATES = 400_000
"""Past this many, a random share is used, which bounds time and memory."""
MIN_SEGMENTS = 10
WEIGHT_SHRINKAGE = 20.0
"""Pulls view weights towards equal, as hard as this many windows pull them away."""

Advance = Callable[[float, float], None]


class Examples(NamedTuple):
    features: Floats
    iou: Floats


def fit(dataset: Dataset, scores: Mapping[str, ScoreFile], seed: int, advance: Advance) -> tuple[Fitted, list[Outcome]]:
    """Also gives the outcome of each recording under a ranker that did not see its driver."""
    labelling = next(iter(scores.values())).labelling
    _check(dataset, labelling)
    views = tuple(sorted({view for each in scores.values() for view in each.views}))
    fusion = next(iter(scores.values())).notes.fusion
    if not isinstance(fusion, AnyView):  # That rule has no weights to learn.
        fusion = view_weights(dataset, scores, views, labelling)
    description = Description(labelling=labelling, views=views, drivers=tuple(dataset.drivers), fusion=fusion)
    random, share = np.random.default_rng(seed), MAX_CANDIDATES // len(dataset.recordings) + 1
    examples = {
        each: _examples(each, fused(scores[each.name], fusion), description, share, random)
        for each in dataset.recordings
    }
    torch.manual_seed(seed)
    folds = min(FOLDS, len(dataset.drivers))
    held_out = []
    for fold in range(folds):
        unseen = dataset.drivers[fold::folds]
        layers = _train([examples[each] for each in dataset.without(unseen).recordings], networks=2)
        trial = Localization(fitted=Fitted(description, layers))
        held_out += [trial.outcome(each, scores[each.name]) for each in dataset.recordings if each.driver in unseen]
        advance(fold + 1, folds + 2)
    return _calibrated(Fitted(description, _train(list(examples.values()), NETWORKS)), held_out)


def view_weights(
    dataset: Dataset, scores: Mapping[str, ScoreFile], views: Sequence[str], labelling: Labelling
) -> Ensemble:
    """The weights, by view and label, under which the true label of each window is likeliest."""
    if len(views) < 2:
        return Ensemble()
    blocks, truths = [], []
    for recording in dataset.recordings:
        file = scores[recording.name]
        block = np.full((file.windows, len(views), len(labelling.labels)), np.nan, np.float32)
        for view, rows in file.views.items():
            block[: len(rows), views.index(view)] = rows
        truth = labels_at((np.arange(file.windows) + 0.5) * labelling.hop_s, recording.spans, list(labelling.labels))
        usable = (truth >= 0) & ~np.isnan(block).all(axis=(1, 2))
        blocks.append(block[usable])
        truths.append(truth[usable])
    step = sum(map(len, truths)) // 100_000 + 1
    p, true = torch.tensor(np.concatenate(blocks)[::step]), torch.tensor(np.concatenate(truths)[::step])
    present, p = ~p.isnan(), p.nan_to_num()
    log_weights = torch.zeros(p.shape[1:], requires_grad=True)
    optimiser = torch.optim.Adam([log_weights], 0.05)
    for _ in range(60):
        weights = log_weights.exp() * present
        mean = (weights * p).sum(dim=1) / weights.sum(dim=1)
        likelihood = (mean.gather(1, true[:, None])[:, 0] / mean.sum(dim=1) + 0.02).log().sum()
        optimiser.zero_grad()
        (WEIGHT_SHRINKAGE * log_weights.square().sum() - likelihood).backward()
        optimiser.step()
    rounded = log_weights.detach().double().exp().round(decimals=3).tolist()
    return Ensemble(
        weights={view: dict(zip(labelling.labels, row, strict=True)) for view, row in zip(views, rounded, strict=True)}
    )


def _check(dataset: Dataset, labelling: Labelling) -> None:
    if unknown := set(dataset.labels) - set(labelling.labels):
        raise InputError(f"the label {min(unknown)} is not among those of the scores: {', '.join(labelling.labels)}")
    segments = sum(span.label not in labelling.background for each in dataset.recordings for span in each.spans)
    if len(dataset.drivers) < 2 or segments < MIN_SEGMENTS:
        raise InputError(
            f"fitting needs 2 drivers and {MIN_SEGMENTS} activities, and has {len(dataset.drivers)} and {segments}"
        )


def _examples(
    recording: Recording, windows: Sequence[Fused], description: Description, most: int, random: np.random.Generator
) -> Examples:
    """Candidates in labelled time, with their best IoU with a true segment."""
    labelling = description.labelling
    calm = candidates.calm_row(labelling.is_background, len(description.views))
    true_start, true_end = np.array([span[1:] for span in recording.spans]).T / labelling.hop_s
    true_label = np.array([labelling.labels.index(span.label) for span in recording.spans])
    parts = []
    for stretch in stretches(windows):
        rows = [
            *[calm] * candidates.BEFORE,
            *(candidates.row_of(each, description.views) for each in stretch),
            *[calm] * candidates.AFTER,
        ]
        for done in range(0, len(stretch), 256):  # Short blocks keep memory flat, and running totals exact.
            skipped = max(0, done - candidates.LONGEST)
            block = np.array(rows[skipped : done + 256 + candidates.BEFORE + candidates.AFTER])
            ends = range(candidates.BEFORE + done - skipped + 1, len(block) - candidates.AFTER + 1)
            found = candidates.propose(block, candidates.BEFORE, ends, labelling.is_background)
            start, end = (each[:, None] + stretch[0].index + skipped - candidates.BEFORE for each in found[1:])
            shared = (np.minimum(end, true_end) - np.maximum(start, true_start)).clip(0)
            iou = (
                shared
                / (np.maximum(end, true_end) - np.minimum(start, true_start))
                * (found.label[:, None] == true_label)
            )
            kept = np.flatnonzero(2 * shared.sum(axis=1) >= found.end - found.start)
            kept = random.permutation(kept)[: most * 256 // len(windows) + 1]
            if len(kept):
                features = candidates.describe(
                    block, candidates.Candidates(*(each[kept] for each in found)), labelling.is_background
                )
                parts.append(Examples(features, iou[kept].max(axis=1).astype(np.float32)))
    return (
        Examples(*map(np.concatenate, zip(*parts, strict=True))) if parts else Examples(*np.empty((2, 0), np.float32))
    )


def _train(examples: Sequence[Examples], networks: int) -> dict[str, Floats]:
    """Several small networks, side by side, that each regress IoU."""
    if not (filled := [each for each in examples if len(each.iou)]):
        raise InputError("the scores of some drivers rise nowhere in labelled time, which leaves nothing to learn from")
    x, y = (torch.tensor(np.concatenate(part)) for part in zip(*filled, strict=True))
    mean, spread = x.mean(dim=0), x.std(dim=0, correction=0) + 0.05
    x = (x - mean) / spread
    sizes = list(zip((x.shape[1], HIDDEN, HIDDEN), (HIDDEN, HIDDEN, 1), strict=True))
    weights = [nn.Parameter((2 * torch.rand(networks, *size) - 1) / size[0] ** 0.5) for size in sizes]
    biases = [nn.Parameter(torch.zeros(networks, 1, size[1])) for size in sizes]
    optimiser = torch.optim.AdamW([*weights, *biases], weight_decay=1.0, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=STEPS)
    for _ in range(STEPS):
        drawn = torch.randint(len(x), (networks, BATCH))
        hidden: Tensor = x[drawn]
        for depth, (weight, bias, dropped) in enumerate(zip(weights, biases, (0.1, 0.2, 0.0), strict=True)):
            hidden = nn.functional.dropout(hidden.relu() if depth else hidden, dropped) @ weight + bias
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(hidden[..., 0], y[drawn]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # The first layer takes over the standardisation.
        biases[0].sub_((mean / spread)[None] @ weights[0])
        weights[0].div_(spread[:, None])
    named = {"weight": weights, "bias": biases}
    return {f"{name}{depth}": each.detach().numpy() for name in named for depth, each in enumerate(named[name])}


def _calibrated(fitted: Fitted, held_out: Sequence[Outcome]) -> tuple[Fitted, list[Outcome]]:
    """Platt scaling on the held-out segments, and the operating points that they give."""
    background = fitted.description.labelling.background[0]
    judged = matching.judged([comparison(each, background) for each in held_out])
    # Two made-up segments, one on each side, keep the fit finite when all the real ones agree.
    judged += [(MIN_EXPECTED_IOU, False), (1 - MIN_EXPECTED_IOU, True)]
    platt = LogisticRegression(C=10).fit([[logit(score)] for score, _ in judged], [real for _, real in judged])
    calibration = (max(platt.coef_.item(), 0.1), platt.intercept_.item())
    fitted = replace(fitted, description=fitted.description.model_copy(update={"calibration": calibration}))
    outcomes = [
        each._replace(
            result=replace(
                each.result,
                segments=tuple(
                    replace(s, confidence=round(fitted.confidence(s.confidence), 3)) for s in each.result.segments
                ),
            )
        )
        for each in held_out
    ]
    hours = sum(map(labelled_seconds, outcomes)) / 3600
    compared = [comparison(each, background) for each in outcomes]
    points = [OperatingPoint(least, false / hours, recall) for least, false, recall in matching.trade_off(compared)]
    return replace(
        fitted, description=fitted.description.model_copy(update={"operating_points": tuple(points)})
    ), outcomes
