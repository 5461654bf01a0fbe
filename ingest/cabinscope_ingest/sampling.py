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
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.framing import Framer
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.visibility import Visibility

Sample = Pixels | Reason
"""One window of one feed: its frames [T, H, W, 3], or why there are none."""


class Sampler:
    """Gives each window's index and sample, in order. What is seen at a window's middle decides if it is usable."""

    def __init__(
        self, feed: Feed, hop_s: float, placement: Placement, detector: FaceDetector, start_s: float = 0
    ) -> None:
        """Windows whose middle lies before `start_s` are passed over."""
        self._feed, self._hop_s = feed, hop_s
        self.framer, self._visibility = Framer(feed, placement, detector), Visibility(placement)
        self._why_no_picture = Reason.NO_FRAMES
        self._pixel_aspect = 1.0
        self._key_frame_within_s = min(feed.step_s, hop_s) / 2 if feed.prefer_key_frames else 0
        self._ticks: dict[int, Pixels] = {}
        self._faults: dict[int, Reason | None] = {}
        self._judged = self._given = math.ceil(start_s / hop_s - 0.5)
        self._ticking = self._given  # The earliest window that needs the next tick.
        self._looked = self._given - 1  # The last window for which the driver was looked for.
        self._next_tick = max(0, self._first_tick(self._given))
        self._opening: VideoFrame | Reason | None = None

    def add(self, shot: Shot) -> Iterator[tuple[int, Sample]]:
        if not isinstance(shot.content, Reason):
            self._pixel_aspect = shot.pixel_aspect
        if self._judged == 0 and self._opening is None:
            self._opening = shot.decode()
        self._take_ticks(shot)
        while (self._judged + 0.5) * self._hop_s < shot.end_s:
            self._judge(shot.decode(self._key_frame_within_s))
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
            if picture is None and isinstance(frame := shot.decode(self._key_frame_within_s), VideoFrame):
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
        """A crop that follows the driver moves only between windows."""
        picture = self.framer.picture(frame, self._pixel_aspect, may_move=self._looked < self._ticking)
        self._looked = self._ticking
        if isinstance(picture, Reason):
            self._why_no_picture = picture
            return None
        return picture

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
        sample: Sample = fault or self._why_no_picture
        if present and not fault:
            # At the edge of the video or of a gap, the nearest frame stands in for those that are missing.
            sample = np.stack([self._ticks[_nearest(tick, present)] for tick in wanted])
        self._given += 1
        self._ticks = {tick: each for tick, each in self._ticks.items() if tick >= self._first_tick(self._given)}
        return self._given - 1, sample


def _nearest(tick: int, present: list[int]) -> int:
    return min(present, key=lambda other: abs(other - tick))
