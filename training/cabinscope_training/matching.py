"""Measures that compare reported segments with true ones. Background labels never reach them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cabinscope_core.results import Segment, Span

TOLERANCE_S = 10
MAP_THRESHOLDS = (0.3, 0.5, 0.7)


class Comparison(NamedTuple):
    """One recording's true and reported segments."""

    truth: Sequence[Span]
    reported: Sequence[Segment]


def iou(one: Span | Segment, other: Span | Segment) -> float:
    """Intersection over union, which is 0 for different labels."""
    shared = min(one.end_s, other.end_s) - max(one.start_s, other.start_s)
    if one.label != other.label or shared <= 0:
        return 0.0
    return shared / (max(one.end_s, other.end_s) - min(one.start_s, other.start_s))


def overlap_score(recordings: Sequence[Comparison]) -> float | None:
    """AI City's score: the mean IoU of matches, with 0 for each true or reported segment that has none."""
    scores: list[float] = []
    for truth, reported in recordings:
        unused = list(reported)
        for true in sorted(truth, key=lambda span: span.start_s):
            near = [
                each
                for each in unused
                if each.label == true.label
                and max(abs(each.start_s - true.start_s), abs(each.end_s - true.end_s)) <= TOLERANCE_S
            ]
            best = max(near, key=lambda each: iou(each, true), default=None)
            scores.append(iou(best, true) if best else 0)
            if best:
                unused.remove(best)
        scores += [0] * len(unused)
    return float(np.mean(scores)) if scores else None


def is_real(segment: Span | Segment, truth: Sequence[Span]) -> bool:
    """Whether the activity happened at some moment of the segment. Otherwise it is a false segment."""
    return any(iou(segment, true) for true in truth)


def mean_average_precision(recordings: Sequence[Comparison], threshold: float) -> float | None:
    """Temporal mAP: each label's segments are ranked by confidence, and a hit needs this IoU."""
    labels = {span.label for truth, _ in recordings for span in truth}
    return float(np.mean([_average_precision(recordings, label, threshold) for label in labels])) if labels else None


def _average_precision(recordings: Sequence[Comparison], label: str, threshold: float) -> float:
    unfound = [[span for span in truth if span.label == label] for truth, _ in recordings]
    total = sum(map(len, unfound))
    ranked = [
        (each, unfound[i]) for i, (_, reported) in enumerate(recordings) for each in reported if each.label == label
    ]
    hits = []
    for segment, candidates in sorted(ranked, key=lambda pair: -pair[0].confidence):
        best = max(candidates, key=lambda span: iou(span, segment), default=None)
        hits.append(best is not None and iou(best, segment) >= threshold)
        if best and hits[-1]:
            candidates.remove(best)
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return float((np.maximum.accumulate(precision[::-1])[::-1] * hits).sum() / total)


def judged(recordings: Sequence[Comparison]) -> list[tuple[float, bool]]:
    """Each reported segment's confidence, and whether it is real."""
    return [(each.confidence, is_real(each, truth)) for truth, reported in recordings for each in reported]


def trade_off(recordings: Sequence[Comparison]) -> list[tuple[float, int, float]]:
    """A least confidence, the false segments that reach it and the recall at it; from 0 until none is false."""
    false = np.array([confidence for confidence, real in judged(recordings) if not real])
    found = np.array(
        [
            max((each.confidence for each in reported if iou(each, true)), default=-1)
            for truth, reported in recordings
            for true in truth
        ]
    )
    levels = [0.0, *(np.unique(false) + 0.0005).round(4).tolist()]
    return [
        (least, int((false >= least).sum()), float((found >= least).sum() / max(len(found), 1))) for least in levels
    ]
