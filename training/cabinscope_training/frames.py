"""Training video, decoded once by the ingest code and kept on disk, so that memory does not grow with it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from cabinscope_core.manifest import Feed
from cabinscope_core.results import Span
from cabinscope_core.views import View
from cabinscope_core.windows import Pixels
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.recordings import view_shots
from cabinscope_ingest.sampling import Sample, Sampler


@dataclass(frozen=True)
class Reel:
    """Every tick of one feed on one video, as raw frames. A clip can start at any tick."""

    path: Path
    feed: Feed
    observed: tuple[range, ...]
    """The runs of ticks that have a usable picture."""

    @classmethod
    def extract(cls, view: View, feed: Feed, detector: FaceDetector, path: Path) -> Self:
        """Write the frames to `path`, unless an interrupted run has already."""
        index = path.with_suffix(".npy")
        # Blocks that follow on from each other hold the same ticks that windows are later cut from.
        block = feed.model_copy(update={"frames": max(1, round(1 / feed.step_s))})
        if not index.exists():
            usable = []
            with path.open("wb") as file:
                for sample in _samples(view, block, detector):
                    usable.append(isinstance(sample, np.ndarray))
                    file.write(sample.data if isinstance(sample, np.ndarray) else bytes(math.prod(block.shape)))
            np.save(path.with_suffix(".draft.npy"), np.flatnonzero(np.diff([0, *usable, 0])) * block.frames)
            path.with_suffix(".draft.npy").rename(index)
        return cls(path, feed, tuple(range(start, end) for start, end in np.load(index).reshape(-1, 2)))

    def clip(self, middle: int) -> Pixels:
        """The frames around an observed tick. As at ingest, the nearest frame stands in for those beyond its run."""
        run = next(each for each in self.observed if middle in each)
        ticks = np.clip(np.arange(self.feed.frames) + middle - self.feed.frames // 2, run[0], run[-1])
        size, count = math.prod(self.feed.shape[1:]), ticks[-1] - ticks[0] + 1
        frames = np.fromfile(self.path, np.uint8, count * size, offset=ticks[0] * size)
        clip: Pixels = frames.reshape(-1, *self.feed.shape[1:])[ticks - ticks[0]]
        return clip

    def ticks_in(self, span: Span) -> Iterator[range]:
        for run in self.observed:
            start, end = (min(time_s / self.feed.step_s - 0.5, run.stop) for time_s in (span.start_s, span.end_s))
            if ticks := range(max(run.start, math.ceil(start)), math.ceil(end)):
                yield ticks


class Stretch(NamedTuple):
    """Ticks of a reel that all have the label with this index."""

    reel: Reel
    ticks: range
    label: int

    @property
    def seconds(self) -> float:
        return len(self.ticks) * self.reel.feed.step_s


def seconds_by_label(stretches: Sequence[Stretch], classes: int) -> list[float]:
    totals = np.bincount([each.label for each in stretches], [each.seconds for each in stretches], classes)
    return [float(total) for total in totals]


def _samples(view: View, block: Feed, detector: FaceDetector) -> Iterator[Sample]:
    sampler = Sampler(block, block.frames * block.step_s, view, detector)
    for shot in view_shots(view):
        yield from (sample for _, sample in sampler.add(shot))
    yield from (sample for _, sample in sampler.finish())
