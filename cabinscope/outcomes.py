"""Runs bundles or localization methods over labelled recordings, for evaluation."""

from collections.abc import Mapping, Sequence
from functools import partial

from cabinscope.analysis import Analyzer, OnProgress
from cabinscope_core.bundle import Bundle
from cabinscope_core.errors import InputError
from cabinscope_core.score_files import ScoreFile
from cabinscope_core.windows import Fused
from cabinscope_training.datasets import Dataset
from cabinscope_training.evaluation import Outcome
from cabinscope_training.scores import Localization


def of_video(bundles: Sequence[Bundle], dataset: Dataset, track: str | None, advance: OnProgress) -> list[Outcome]:
    """Each recording goes through the first bundle that was not trained on its driver, if there is one."""
    outcomes: list[Outcome] = []
    remaining = dataset
    for bundle in bundles:
        name = track_for(bundle, dataset, track)
        unseen = remaining.without(bundle.tracks[name].trained_on)
        remaining = remaining.without(unseen.drivers)
        before = len(dataset.recordings) - len(remaining.recordings) - len(unseen.recordings)
        outcomes += of_track(bundle, name, unseen, partial(_overall, advance, before, len(dataset.recordings)))
    if not outcomes:
        raise InputError("the bundle was trained on all of these drivers: train it with --fold or --hold-out")
    return outcomes


def of_track(bundle: Bundle, name: str, dataset: Dataset, advance: OnProgress) -> list[Outcome]:
    """The bundle's other tracks are not run."""
    analyzer, outcomes = Analyzer(bundle.changed(tracks={name: bundle.tracks[name]})), []
    for recording in dataset.recordings:
        windows: list[Fused] = []
        views = analyzer.bundle.manifest.read_among(recording.views) or recording.views
        result = analyzer.analyze(views, on_window=windows.append)
        outcomes.append(Outcome(recording, bundle.tracks[name].labelling, windows, result))
        advance(len(outcomes), len(dataset.recordings))
    return outcomes


def of_scores(localization: Localization, dataset: Dataset, files: Mapping[str, ScoreFile]) -> list[Outcome]:
    unseen = dataset.without(localization.fitted.description.drivers if localization.fitted else ())
    if not unseen.recordings:
        raise InputError("the ranker was fitted on all of these drivers: fit it with --fold or --hold-out")
    return [localization.outcome(recording, files[recording.name]) for recording in unseen.recordings]


def track_for(bundle: Bundle, dataset: Dataset, wanted: str | None) -> str:
    """The track that is named, or else the one that has most of the data's labels."""
    shared = {name: len(set(track.labels) & set(dataset.labels[1:])) for name, track in bundle.tracks.items()}
    name = wanted or max(shared, key=shared.__getitem__)
    if name not in shared:
        raise InputError(f"the bundle {bundle.manifest.name} has no track {name}; it has {', '.join(shared)}")
    if len(dataset.labels) > 1 and not shared[name]:
        raise InputError(f"the track {name} has none of the labels {', '.join(dataset.labels[1:])}")
    return name


def _overall(advance: OnProgress, before: int, total: int, done: float, _: float) -> None:
    advance(before + done, total)
