"""Sets what a track reported beside the labels. Only labelled time counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabinscope_core.errors import InputError
from cabinscope_core.manifest import Labelling
from cabinscope_core.results import Result, Segment, Span
from cabinscope_core.windows import Fused
from cabinscope_training import matching
from cabinscope_training.datasets import Recording

UNOBSERVED, ENSEMBLE = "unobserved", "ensemble"
_NONE = -1

Indices = NDArray[np.intp]


class Outcome(NamedTuple):
    """What one track made of one recording."""

    recording: Recording
    labelling: Labelling
    windows: Sequence[Fused]
    result: Result


@dataclass(frozen=True)
class LabelFigures:
    seconds: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class ReliabilityBin:
    """Segments of about the same confidence, and the share of them that were real."""

    segments: int
    confidence: float
    real: float


@dataclass(frozen=True)
class Report:
    """Figures per second use the label of the final segment that covers the middle of the second."""

    drivers: list[str]
    seconds: int
    accuracy: float
    labels: dict[str, LabelFigures]
    confusion: dict[str, dict[str, int]]
    """Seconds, by true and then by reported label."""
    views: dict[str, dict[str, float]]
    """For each view and the ensemble, how often a window's likeliest label is right: by true label, and `all`."""
    overlap_score: float | None
    mean_average_precision: dict[str, float | None]
    segment_recall: float | None
    false_segments_per_hour: float
    reliability: list[ReliabilityBin]


def evaluate(outcomes: Sequence[Outcome], background: str) -> Report:
    """Each background label of a track counts as `background`."""
    used = [span.label for each in outcomes for span in each.recording.spans]
    known = [label for each in outcomes for label in each.labelling.labels if label not in each.labelling.background]
    labels = list(dict.fromkeys([background, *known, *sorted(set(used) - {*outcomes[0].labelling.background})]))
    counts = np.sum([_confusion(each, labels) for each in outcomes], axis=0)
    if not counts.sum():
        raise InputError("no labelled second lies inside its recording")
    compared = [comparison(each, background) for each in outcomes]
    found = [hit for hits in found_by_label(outcomes, background).values() for hit in hits]
    judged = matching.judged(compared)
    return Report(
        drivers=sorted({each.recording.driver for each in outcomes}),
        seconds=int(counts.sum()),
        accuracy=float(counts.trace() / counts.sum()),
        labels={
            label: LabelFigures(int(row.sum()), _share(row[i], counts[:, i].sum()), _share(row[i], row.sum()))
            for i, (label, row) in enumerate(zip(labels, counts, strict=True))
        },
        confusion={
            label: dict(zip([*labels, UNOBSERVED], row.tolist(), strict=True))
            for label, row in zip(labels, counts, strict=True)
        },
        views=_view_accuracy(outcomes, labels),
        overlap_score=matching.overlap_score(compared),
        mean_average_precision={
            f"{each:g}": matching.mean_average_precision(compared, each) for each in matching.MAP_THRESHOLDS
        },
        segment_recall=_share(sum(found), len(found)),
        false_segments_per_hour=sum(not real for _, real in judged) * 3600 / int(counts.sum()),
        reliability=_reliability(judged),
    )


def comparison(outcome: Outcome, background: str) -> matching.Comparison:
    """A segment that lies wholly in unlabelled time is neither right nor wrong."""
    spans, calm = outcome.recording.spans, {background, *outcome.labelling.background}
    return matching.Comparison(
        [span for span in spans if span.label not in calm],
        [
            segment
            for segment in outcome.result.segments
            if any(span.start_s < segment.end_s and segment.start_s < span.end_s for span in spans)
        ],
    )


def found_by_label(outcomes: Sequence[Outcome], background: str) -> dict[str, list[bool]]:
    """For each true segment, whether a reported one of the same label overlaps it."""
    found: dict[str, list[bool]] = {}
    for truth, reported in (comparison(each, background) for each in outcomes):
        for true in truth:
            found.setdefault(true.label, []).append(any(matching.iou(true, each) for each in reported))
    return found


def labelled_seconds(outcome: Outcome) -> int:
    return int((labels_at(np.arange(0.5, outcome.result.duration_s), outcome.recording.spans, []) != _NONE).sum())


def _reliability(judged: Sequence[tuple[float, bool]]) -> list[ReliabilityBin]:
    groups = (np.array(list(group)) for _, group in groupby(sorted(judged), key=lambda each: min(int(10 * each[0]), 9)))
    return [ReliabilityBin(len(group), *group.mean(axis=0).tolist()) for group in groups]


def _confusion(outcome: Outcome, labels: list[str]) -> Indices:
    """[true, reported], with a last column for unobserved seconds."""
    middles = np.arange(0.5, outcome.result.duration_s)
    true = labels_at(middles, outcome.recording.spans, labels)
    reported = np.maximum(labels_at(middles, outcome.result.segments, labels), 0)
    for span in outcome.result.unobserved:
        reported[slice(*np.searchsorted(middles, [span.start_s, span.end_s]))] = len(labels)
    counts = np.zeros((len(labels), len(labels) + 1), np.intp)
    np.add.at(counts, (true[true != _NONE], reported[true != _NONE]), 1)
    return counts


def _view_accuracy(outcomes: Sequence[Outcome], labels: list[str]) -> dict[str, dict[str, float]]:
    """The multi-view paper's Table 1."""
    verdicts: dict[str, list[tuple[int, bool]]] = {}
    for recording, labelling, windows, _ in outcomes:
        truth = labels_at((np.arange(len(windows)) + 0.5) * labelling.hop_s, recording.spans, labels)
        index = [_index(label, labels) for label in labelling.labels]
        for window, true in zip(windows, truth.tolist(), strict=True):
            if true != _NONE and window.distribution is not None:
                for view, distribution in {**window.views, ENSEMBLE: window.distribution}.items():
                    verdicts.setdefault(view, []).append((true, index[distribution.argmax()] == true))
    table = {}
    for view in sorted(verdicts, key=lambda view: (view == ENSEMBLE, view)):
        true, right = np.array(verdicts[view]).T
        table[view] = {labels[i]: float(right[true == i].mean()) for i in np.unique(true)} | {
            "all": float(right.mean())
        }
    return table


def labels_at(times_s: NDArray[np.floating], spans: Sequence[Span | Segment], labels: list[str]) -> Indices:
    """The index of the label at each time, or -1 where no span is."""
    indices = np.full(len(times_s), _NONE)
    for span in spans:
        indices[slice(*np.searchsorted(times_s, [span.start_s, span.end_s]))] = _index(span.label, labels)
    return indices


def _index(label: str, labels: list[str]) -> int:
    """The only labels that are not listed are other names of the background."""
    return labels.index(label) if label in labels else 0


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
