"""Picks one feed's frames out of one view's shots, by time.

Frames are taken at ticks, `step_s` apart, on one grid for the whole trip. So windows that overlap share their
frames, and each frame is converted at most once.
"""

import math
from collections.abc import Iterator

import numpy as np
from av.video.frame import VideoFrame

from cabinscope_core.manifest import Feed
from cabinscope_core.results import Reason
from cabinscope_core.views import Placement
from cabinscope_core.windows import Pixels
from cabinscope_ingest.faces import FaceTracker
from cabinscope_ingest.pictures import Converter
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.visibility import Visibility

Sample = Pixels | Reason
"""One window of one feed: its frames [T, H, W, 3], or why there are none."""


class Sampler:
    """Gives each window's index and sample, in order. What is seen at a window's middle decides if it is usable."""

    def __init__(self, feed: Feed, hop_s: float, placement: Placement, start_s: float = 0) -> None:
        """Windows whose middle lies before `start_s` are passed over."""
        self._feed, self._hop_s = feed, hop_s
        self._crop = feed.crop.within(placement.crop)
        self._converter, self._visibility = Converter(placement), Visibility(placement)
        self._face = FaceTracker(self._crop, placement) if feed.follow_face else None
        self._ticks: dict[int, Pixels] = {}
        self._faults: dict[int, Reason | None] = {}
        self._judged = self._given = math.ceil(start_s / hop_s - 0.5)
        self._ticking = self._given  # The earliest window that needs the next tick.
        self._looked = self._given - 1  # The last window for which the face was looked for.
        self._next_tick = max(0, self._first_tick(self._given))
        self._opening: VideoFrame | Reason | None = None

    def add(self, shot: Shot) -> Iterator[tuple[int, Sample]]:
        if self._judged == 0 and self._opening is None:
            self._opening = shot.decode()
        self._take_ticks(shot)
        while (self._judged + 0.5) * self._hop_s < shot.end_s:
            self._judge(shot.decode())
        while self._given < self._judged and self._first_tick(self._given) + self._feed.frames <= self._next_tick:
            yield self._give()

    def finish(self) -> Iterator[tuple[int, Sample]]:
        """The windows that reach past the end of the video, or the only window of a very short one."""
        if self._judged == 0 and self._opening is not None:
            self._judge(self._opening)
            if isinstance(self._opening, VideoFrame):
                self._keep(self._convert(self._opening))
        while self._given < self._judged:
            yield self._give()

    def _first_tick(self, window: int) -> int:
        return math.floor((window + 0.5) * self._hop_s / self._feed.step_s - self._feed.frames / 2 + 0.5 + 1e-6)

    def _take_ticks(self, shot: Shot) -> None:
        picture = None
        while (self._next_tick + 0.5) * self._feed.step_s < shot.end_s:
            if picture is None and isinstance(frame := shot.decode(), VideoFrame):
                picture = self._convert(frame)
            self._keep(picture)
            self._next_tick += 1
            while self._first_tick(self._ticking) + self._feed.frames <= self._next_tick:
                self._ticking += 1
            self._next_tick = max(self._next_tick, self._first_tick(self._ticking))

    def _keep(self, picture: Pixels | None) -> None:
        if picture is not None:
            self._ticks[self._next_tick] = picture

    def _convert(self, frame: VideoFrame) -> Pixels | None:
        """None until a face that is to be followed has been found. Its crop moves only between windows."""
        if self._face and self._looked < self._ticking:
            self._looked = self._ticking
            self._face.look(frame)
        crop = self._face.crop if self._face else self._crop
        return self._converter.picture(frame, crop, self._feed.size) if crop else None

    def _judge(self, content: VideoFrame | Reason) -> None:
        time_s = (self._judged + 0.5) * self._hop_s
        fault = content if isinstance(content, Reason) else self._visibility.fault(content, time_s)
        self._faults[self._judged] = fault
        self._judged += 1

    def _give(self) -> tuple[int, Sample]:
        first = self._first_tick(self._given)
        wanted = range(first, first + self._feed.frames)
        fault = self._faults.pop(self._given)
        present = [tick for tick in self._ticks if tick in wanted]
        sample: Sample = fault or (Reason.NO_FACE if self._face else Reason.NO_FRAMES)
        if present and not fault:
            # At the edge of the video or of a gap, the nearest frame stands in for those that are missing.
            sample = np.stack([self._ticks[_nearest(tick, present)] for tick in wanted])
        self._given += 1
        self._ticks = {tick: each for tick, each in self._ticks.items() if tick >= self._first_tick(self._given)}
        return self._given - 1, sample


def _nearest(tick: int, present: list[int]) -> int:
    return min(present, key=lambda other: abs(other - tick))
