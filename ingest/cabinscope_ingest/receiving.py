"""Receives one live camera, on a thread of its own, and connects again for as long as it is wanted."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import dropwhile
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import av

from cabinscope_core.cameras import Camera
from cabinscope_core.errors import CabinscopeError
from cabinscope_core.results import Reason
from cabinscope_ingest.aligning import Aligner, Sampled, ViewSampler
from cabinscope_ingest.decoding import Packet
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.pieces import PieceWriter
from cabinscope_ingest.reading import packets_of, shots
from cabinscope_ingest.video import open_stream

FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 8.0
MAX_LAG_S, MAX_LAGGING_FOR_S = 1.0, 3.0
MAX_WAITING = 64
"""Samples whose frames may wait for a consumer that is held up."""
MAX_DRIFT = 0.001
"""How much slower than ours a camera's clock may run."""

# FFmpeg's own messages quote the URL, password and all, so only the kind of error is used.
_PROBLEMS: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: "the user name or password was refused",
    av.error.HTTPForbiddenError: "access was refused",
    av.error.HTTPNotFoundError: "there is no stream at that path",
    ConnectionRefusedError: "the connection was refused",
}
_SILENT = "no video came"

STREAM_ERRORS = (CabinscopeError, av.FFmpegError, OSError)


def problem_of(error: Exception) -> str:
    """What to tell the user about a camera that failed. It never holds the URL."""
    if isinstance(error, CabinscopeError):
        return str(error)
    return next((text for kind, text in _PROBLEMS.items() if isinstance(error, kind)), _SILENT)


class Connection(NamedTuple):
    """A camera's state has changed. `problem` is empty while video is coming."""

    view: str
    problem: str


class FallenBehindError(CabinscopeError):
    """Frames keep coming late. Connecting again drops whatever has piled up on the way."""


class ArrivalClock:
    """Maps a camera's clock to ours, by the frame that took the least time to arrive."""

    def __init__(self, now_s: Callable[[], float]) -> None:
        self._now_s = now_s
        self.shift_s, self._asked_s = math.inf, now_s()
        self._on_time_s = self._asked_s

    def __call__(self, clock_s: float | None) -> float:
        now_s = self._now_s()
        if clock_s is None:
            return now_s
        self.shift_s = min(self.shift_s + MAX_DRIFT * (now_s - self._asked_s), now_s - clock_s)
        self._asked_s = now_s
        if now_s - (clock_s + self.shift_s) <= MAX_LAG_S:
            self._on_time_s = now_s
        elif now_s - self._on_time_s > MAX_LAGGING_FOR_S:
            raise FallenBehindError("the video fell behind")
        return clock_s + self.shift_s


class Receiver(threading.Thread):
    def __init__(
        self,
        camera: Camera,
        aligner: Aligner,
        detector: FaceDetector,
        started_at: float,
        inbox: "SimpleQueue[Sampled | Connection]",
        stopping: threading.Event,
        checked: Callable[[str], str] = str,
        spool: Path | None = None,
    ) -> None:
        super().__init__(daemon=True)
        self._camera, self._aligner, self._inbox, self._stopping = camera, aligner, inbox, stopping
        self._zero = started_at - (camera.offset_s or 0)
        self._detector, self._checked, self._spool = detector, checked, spool
        self._problem: str | None = None

    def run(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._stopping.is_set():
            began = time.monotonic()
            problem = self.receive()
            had_video = self._problem == "" and time.monotonic() - began > LONGEST_RETRY_S
            retry_s = FIRST_RETRY_S if had_video else min(2 * retry_s, LONGEST_RETRY_S)
            self._report(problem)
            self._stopping.wait(retry_s * random.uniform(0.5, 1))

    def receive(self) -> str:
        """One connection, to its end. Returns why it ended."""
        try:
            with open_stream(self._checked(self._camera.url)) as video, ExitStack() as stack:
                clock, sampler = ArrivalClock(lambda: time.time() - self._zero), None
                packets: Iterator[Packet] = dropwhile(lambda packet: not packet.is_keyframe, packets_of(video))
                if self._spool:
                    writer = PieceWriter(self._spool, self._camera.name, video, lambda: clock.shift_s)
                    packets = writer.passing(packets)
                    stack.callback(writer.flush)
                for shot in shots(video, packets, lambda clock_s: max(0, clock(clock_s))):
                    if self._stopping.is_set():
                        break
                    sampler = sampler or ViewSampler(
                        self._aligner, self._camera.name, self._camera, self._detector, shot.end_s
                    )
                    self._report("")
                    for sampled in sampler.add(shot):
                        is_full = self._inbox.qsize() >= MAX_WAITING
                        self._inbox.put(sampled._replace(sample=Reason.SHED) if is_full else sampled)
        except STREAM_ERRORS as error:
            return problem_of(error)
        return "the stream ended"

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self._inbox.put(Connection(self._camera.name, problem))
