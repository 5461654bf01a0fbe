"""Lays decoded frames on the trip's time line, whatever the camera's clock does.

The result is a run of shots that tile the time line with no holes: each is a picture, or the reason that
there is none.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from av.video.frame import VideoFrame

from cabinscope_core.results import Reason

MAX_GAP_S = 1.5
"""More time than this without a frame is a gap."""
MAX_FRAME_S = 1.0
"""How long a frame can stand for the scene, before a gap or the end."""
MAX_STEP_BACK_S = 0.5
"""A clock that goes back further than this has been reset."""

Frame = Callable[[float], VideoFrame | Reason]
"""Decodes a frame, or a key frame that is up to so many seconds older. One that is never called may cost nothing."""


class Shot(NamedTuple):
    """What a view shows from the end of the shot before until `end_s`."""

    end_s: float
    content: Frame | Reason
    pixel_aspect: float = 1.0
    """A stored pixel's width over its height: the sample aspect ratio, which PyAV's frames do not carry."""

    def decode(self, key_frame_within_s: float = 0) -> VideoFrame | Reason:
        return self.content if isinstance(self.content, Reason) else self.content(key_frame_within_s)


class Timeline:
    """A frame lasts until the next one, so each shot comes out one frame late."""

    def __init__(self, frame_s: float, origin_s: float | None = None) -> None:
        """`origin_s` is the camera's clock at the trip's start, which by default is the first frame."""
        self._frame_s = min(frame_s, MAX_FRAME_S)
        self._origin_s = origin_s
        self._held: Frame | None = None
        self._held_s = 0.0

    @property
    def has_frames(self) -> bool:
        return self._held is not None

    def add(self, frame: Frame, clock_s: float | None) -> Iterator[Shot]:
        time_s = self._trip_time(clock_s)
        if self._held is not None and time_s <= self._held_s:
            return
        if time_s - self._held_s > MAX_GAP_S:
            yield from self._gap_until(time_s, Reason.NO_FRAMES)
        elif self._held is not None:
            self._frame_s = min(time_s - self._held_s, MAX_FRAME_S)
            yield Shot(time_s, self._held)
        self._held, self._held_s = frame, time_s

    def finish(self, claimed_s: float | None) -> Iterator[Shot]:
        """`claimed_s` is how long the video should have been."""
        end_s = max(self._held_s + self._frame_s, claimed_s or 0)
        if end_s - self._held_s > MAX_GAP_S:
            yield from self._gap_until(end_s, Reason.TRUNCATED)
        elif self._held is not None:
            yield Shot(end_s, self._held)

    def _gap_until(self, end_s: float, reason: Reason) -> Iterator[Shot]:
        if self._held is not None:
            yield Shot(self._held_s + self._frame_s, self._held)
        yield Shot(end_s, reason)

    def _trip_time(self, clock_s: float | None) -> float:
        expected_s = 0.0 if self._held is None else self._held_s + self._frame_s
        if clock_s is None:
            return expected_s
        if self._origin_s is None or clock_s - self._origin_s < self._held_s - MAX_STEP_BACK_S:
            self._origin_s = clock_s - expected_s
        return clock_s - self._origin_s
