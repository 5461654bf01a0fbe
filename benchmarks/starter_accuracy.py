"""The starter's accuracy on real drivers, with default settings: in all, label by label, and driver by driver.

The prompts and thresholds were chosen without the drivers in `HELD_OUT`, so their figures are the fair ones.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmarks.measuring import eval_data
from cabinscope import Segment, Span, outcomes
from cabinscope.cli.output import print_table
from cabinscope_core.bundle import STARTER, Bundle
from cabinscope_training.datasets import Dataset
from cabinscope_training.evaluation import Outcome

HELD_OUT = {
    *("car-6", "dash-051", "dash-052", "dash-078", "dash-095", "mirror-2", "truck-03", "truck-10"),
    *("p012", "p021", "p035", "p045", "p051", "p064"),
}
SHORTEST_TRUE_S = 1.5
PHOTO_ACTIVITIES = ("phone_call", "texting", "drinking")
HARMLESS = ("normal", "adjusting_panel", "reaching_behind", "talking_to_passenger")
CONFIDENCE_BINS = (0, 0.7, 0.9, 0.97, 1.01)

Figures = dict[str, float | str | None]


def overlap_s(spans: Iterable, others: Sequence) -> float:
    return sum(max(0, min(a.end_s, b.end_s) - max(a.start_s, b.start_s)) for a in spans for b in others)


def is_right(segment: Segment, truth: Sequence[Span]) -> bool | None:
    """None for a segment that matches nothing and lies mostly in unlabelled time."""
    if overlap_s([segment], [span for span in truth if span.label == segment.label]):
        return True
    return None if overlap_s([segment], truth) < (segment.end_s - segment.start_s) / 2 else False


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 3) if whole else None


def segment_figures(results: Sequence[Outcome], label: str | None = None) -> Figures:
    """By segment, for all labels or for one. Unobserved time is a share of the normal time."""
    right, found, seconds = [], [], Counter()
    for recording, _, _, result in results:
        segments = [segment for segment in result.segments if label in (None, segment.label)]
        normal = [span for span in recording.spans if span.label == "normal"]
        right += [is_right(segment, recording.spans) for segment in segments]
        for true in recording.spans:
            if true.label != "normal" and label in (None, true.label) and true.end_s - true.start_s >= SHORTEST_TRUE_S:
                found.append(overlap_s([true], [segment for segment in segments if segment.label == true.label]) > 0)
        seconds.update(
            normal=sum(span.end_s - span.start_s for span in normal),
            flagged=overlap_s(normal, segments),
            unobserved=overlap_s(normal, result.unobserved),
            all=result.duration_s,
            all_unobserved=sum(span.end_s - span.start_s for span in result.unobserved),
        )
    return {
        "right": f"{right.count(True)} of {right.count(True) + right.count(False)}",
        "found": f"{sum(found)} of {len(found)}",
        "normal_s": round(seconds["normal"]),
        "normal_flagged": share(seconds["flagged"], seconds["normal"]),
        "normal_unobserved": share(seconds["unobserved"], seconds["normal"]),
        "all_unobserved": share(seconds["all_unobserved"], seconds["all"]),
    }


def second_figures(results: Sequence[Outcome]) -> Figures:
    """By second: the label of the segment that covers its middle. An unobserved second is a miss."""
    seconds: Counter[tuple[str, str]] = Counter()
    for recording, _, _, result in results:
        for true in recording.spans:
            for middle in np.arange(true.start_s + 0.5, true.end_s):
                covering = (segment.label for segment in result.segments if segment.start_s <= middle < segment.end_s)
                seconds[true.label, next(covering, "normal")] += 1

    def rate(labels: Sequence[str], counts: Callable[[str, str], bool]) -> float | None:
        pairs = {pair: count for pair, count in seconds.items() if pair[0] in labels}
        return share(sum(count for pair, count in pairs.items() if counts(*pair)), sum(pairs.values()))

    recall = {label: rate([label], lambda true, reported: reported == true) for label in PHOTO_ACTIVITIES}
    measured = [value for value in recall.values() if value is not None]
    unobserved_s = sum(span.end_s - span.start_s for outcome in results for span in outcome.result.unobserved)
    return {
        "mean_recall": share(sum(measured), len(measured)),
        **recall,
        "harmless_flagged": rate(HARMLESS, lambda _, reported: reported != "normal"),
        "grooming_flagged": rate(["grooming"], lambda _, reported: reported != "normal"),
        "unobserved": share(unobserved_s, seconds.total()),
    }


def reliability(results: Sequence[Outcome]) -> dict[str, Figures]:
    """How often segments of about the same confidence are right."""
    judged = [
        (segment.confidence, verdict)
        for outcome in results
        for segment in outcome.result.segments
        if (verdict := is_right(segment, outcome.recording.spans)) is not None
    ]
    rows = {}
    for low, high in pairwise(CONFIDENCE_BINS):
        inside = [pair for pair in judged if low <= pair[0] < high]
        rows[f"from {low:g}"] = {
            "segments": len(inside),
            "mean_confidence": share(sum(confidence for confidence, _ in inside), len(inside)),
            "right": share(sum(verdict for _, verdict in inside), len(inside)),
        }
    return rows


def by_group(results: Sequence[Outcome], measure: Callable[[Sequence[Outcome]], Figures]) -> dict[str, Figures]:
    drivers = sorted({outcome.recording.driver for outcome in results})
    groups = {"held out": HELD_OUT, "chosen on": set(drivers) - HELD_OUT, "all": drivers}
    groups |= {f"{driver} (held out)" if driver in HELD_OUT else driver: [driver] for driver in drivers}
    return {
        name: measure([outcome for outcome in results if outcome.recording.driver in group])
        for name, group in groups.items()
    }


def analysed(bundle: Bundle, name: str) -> list[Outcome]:
    """State Farm's labels name the hand, which the starter does not."""
    dataset = Dataset.open(eval_data() / name, tracks=[STARTER])
    recordings = [
        replace(
            recording,
            spans=tuple(span._replace(label=re.sub("_(left|right)$", "", span.label)) for span in recording.spans),
        )
        for recording in dataset.recordings
    ]
    return outcomes.of_track(bundle, STARTER, replace(dataset, recordings=tuple(recordings)), lambda *_: None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", help="A copy of the starter, to measure in its place.")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    bundle = Bundle.open(arguments.bundle)
    cabins, photos, footage = (analysed(bundle, name) for name in ("cabins", "photos", "footage"))
    labels = [label for label in bundle.tracks[STARTER].labels if label != "normal"]
    tables = {
        "cabins": by_group(cabins, segment_figures),
        "cabins, by label": {label: segment_figures(cabins, label) for label in labels},
        "photos": by_group(photos, second_figures),
        "footage": {outcome.recording.name: segment_figures([outcome]) for outcome in footage},
        "confidence, held out": reliability(
            [outcome for outcome in cabins + photos if outcome.recording.driver in HELD_OUT]
        ),
        "confidence, all": reliability(cabins + photos),
    }
    if arguments.json:
        print(json.dumps(tables))
        return
    for title, rows in tables.items():
        cells = (
            (name, *("-" if value is None else str(value) for value in row.values())) for name, row in rows.items()
        )
        print_table((title, *next(iter(rows.values()))), cells)
        print()


if __name__ == "__main__":
    main()
