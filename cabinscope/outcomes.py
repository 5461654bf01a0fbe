"""Runs bundles over labelled recordings, for evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cabinscope.analysis import Analyzer, OnProgress
from cabinscope_core.bundle import Bundle
from cabinscope_core.errors import InputError
from cabinscope_core.results import Result
from cabinscope_core.windows import Fused
from cabinscope_training.datasets import Dataset
from cabinscope_training.evaluation import Outcome


def outcomes_of(
    bundles: Sequence[str | Path], dataset: Dataset, track: str | None, advance: OnProgress
) -> list[Outcome]:
    """Each recording goes through the first bundle that was not trained on its driver, if there is one."""
    outcomes, remaining = [], dataset
    for analyzer in map(Analyzer, bundles):
        name = track_for(analyzer.bundle, dataset, track)
        unseen = remaining.without(analyzer.bundle.tracks[name].trained_on)
        remaining = remaining.without(unseen.drivers)
        for recording in unseen.recordings:
            windows: list[Fused] = []
            result = only_track(analyzer.analyze(recording.views, on_window=windows.append), name)
            labelling = analyzer.bundle.tracks[name].labelling
            outcomes.append(Outcome(recording, labelling, [each for each in windows if each.track == name], result))
            advance(len(outcomes), len(dataset.recordings))
    if not outcomes:
        raise InputError("the bundle was trained on all of these drivers: train it with --fold or --hold-out")
    return outcomes


def track_for(bundle: Bundle, dataset: Dataset, wanted: str | None) -> str:
    """The track that is named, or else the one that has most of the data's labels."""
    shared = {name: len(set(track.labels) & set(dataset.labels[1:])) for name, track in bundle.tracks.items()}
    name = wanted or max(shared, key=shared.__getitem__)
    if name not in shared:
        raise InputError(f"the bundle {bundle.manifest.name} has no track {name}; it has {', '.join(shared)}")
    if len(dataset.labels) > 1 and not shared[name]:
        raise InputError(f"the track {name} has none of the labels {', '.join(dataset.labels[1:])}")
    return name


def only_track(result: Result, track: str) -> Result:
    segments = tuple(each for each in result.segments if each.track == track)
    return replace(
        result, segments=segments, unobserved=tuple(each for each in result.unobserved if each.track == track)
    )
