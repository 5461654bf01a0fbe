"""Gives a track every shortcut that its own data shows to be safe."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from cabinscope_core.bundle import Bundle, int8_name, write_bundle
from cabinscope_core.errors import InputError
from cabinscope_core.files import DRAFT_PREFIX, require_free
from cabinscope_core.manifest import Track
from cabinscope_core.model_specs import NetworkModel
from cabinscope_core.settings import Settings
from cabinscope_core.windows import Clip
from cabinscope_fusion.rules import fuse
from cabinscope_inference.loading import choose_device, load_reference
from cabinscope_inference.networks import trained
from cabinscope_inference.scoring import BATCH, InProcessScorer, Scorer, score_clips
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_training.datasets import Dataset
from cabinscope_training.examples import Example, sample_examples
from cabinscope_training.loop import Report
from cabinscope_training.shortcuts import Shortcut, possible, with_shortcuts

MAX_LOSS = 0.01
CALIBRATION_WINDOWS, CHECK_WINDOWS = 64, 600


class Check(NamedTuple):
    """The share of windows whose likeliest label is right, in float32 and with each set of shortcuts that was tried."""

    windows: int
    unseen_drivers: bool
    float32: float
    tried: dict[tuple[Shortcut, ...], float]
    taken: tuple[Shortcut, ...]


def speed_up(
    bundle: Bundle, name: str, dataset: Dataset, output: Path, settings: Settings, report: Report
) -> tuple[Bundle, Check]:
    """Write a copy of the bundle. The check uses drivers that the track has not seen, if the data has any."""
    require_free(output)
    calibration, checking = _split(dataset, bundle.tracks[name])
    learnt_from = tuple(sorted({*bundle.tracks[name].trained_on, *calibration.drivers}))
    as_trained = bundle.changed(tracks={name: bundle.tracks[name]})
    track = with_shortcuts(bundle.tracks[name], ()).model_copy(update={"trained_on": learnt_from})
    bundle = bundle.changed(name=output.absolute().name, tracks=bundle.tracks | {name: track})
    exact = bundle.changed(tracks={name: track})
    # A VideoMAE that learnt with tubelets dropped can be the worse for having them all, which would lower the bar.
    references = [exact, as_trained] if Shortcut.TUBELETS in possible(track) else [exact]
    output.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=output.absolute().parent) as scratch:
        report("Choosing clips", 0, 1)
        detector = FaceDetector(settings.cache)
        ranges = sample_examples(calibration, exact.manifest, detector, CALIBRATION_WINDOWS, Path(scratch, "ranges"))
        examples = sample_examples(checking, exact.manifest, detector, CHECK_WINDOWS, Path(scratch, "examples"))
        if not (ranges and examples):
            raise InputError(f"the data has no labelled window that the track {name} can see")
        float32 = 0.0
        for reference in references:
            scorer = InProcessScorer(reference, choose_device(settings.device), settings.cache, load_reference)
            float32 = max(float32, _accuracy(reference, scorer, examples, partial(report, "Checking float32")))
        tried = {}
        for taken in _most_first(possible(track)):
            shutil.rmtree(folder := Path(scratch, "candidate"), ignore_errors=True)
            candidate = write_with(bundle, name, taken, lambda: map(Example.clip, ranges), folder)
            if not taken:
                break
            scorer = InProcessScorer(candidate.changed(tracks={name: candidate.tracks[name]}), "cpu", settings.cache)
            tried[taken] = _accuracy(candidate, scorer, examples, partial(report, "Checking shortcuts"))
            if round(float32 - tried[taken], 9) <= MAX_LOSS:
                break
        Bundle.open(folder).copy_to(output)
    return Bundle.open(output), Check(len(examples), checking is not calibration, float32, tried, taken)


def write_with(
    bundle: Bundle, name: str, taken: Collection[Shortcut], clips: Callable[[], Iterable[Clip]], folder: Path
) -> Bundle:
    """A copy of the bundle in which a track takes these shortcuts, unchecked. INT8 is calibrated on the clips."""
    bundle = bundle.changed(tracks=bundle.tracks | {name: with_shortcuts(bundle.tracks[name], taken)})
    with tempfile.TemporaryDirectory() as scratch:
        for model, spec in bundle.tracks[name].models.items():
            if spec.int8 and isinstance(spec, NetworkModel):
                from cabinscope_inference.quantising import quantise

                frames = [each for clip in clips() for (feed, _), each in clip.frames.items() if feed == spec.feed]
                if not frames:
                    raise InputError(f"the data has no video for the model {model}")
                quantise(trained(bundle, name, model), frames, Path(scratch, int8_name(name, model)))
        return write_bundle(bundle.manifest, folder, [bundle.folder, Path(scratch)])


def _split(dataset: Dataset, track: Track) -> tuple[Dataset, Dataset]:
    """The drivers to calibrate on, and those to check on."""
    unseen = dataset.without(track.trained_on)
    if unseen.drivers == dataset.drivers:
        unseen = dataset.without(dataset.drivers[::2])
    return (dataset.without(unseen.drivers), unseen) if unseen.recordings else (dataset, dataset)


def _most_first(shortcuts: Sequence[Shortcut]) -> Iterator[tuple[Shortcut, ...]]:
    for count in range(len(shortcuts), -1, -1):
        yield from combinations(shortcuts, count)


def _accuracy(
    bundle: Bundle, scorer: Scorer, examples: Sequence[Example], advance: Callable[[int, int], None]
) -> float:
    right = 0
    for start in range(0, len(examples), BATCH):
        batch = examples[start : start + BATCH]
        for example, scores in zip(batch, score_clips([(bundle, each.clip()) for each in batch], scorer), strict=True):
            distribution = fuse(scores, bundle.tracks[example.track]).distribution
            right += distribution is not None and int(distribution.argmax()) == example.label
        advance(start + len(batch), len(examples))
    return right / len(examples)
