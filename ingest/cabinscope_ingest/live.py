"""Cuts a live trip into clips as time passes. Every window gets one, whether or not any camera delivers."""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from cabinscope_core.cameras import Camera
from cabinscope_core.manifest import Track
from cabinscope_core.windows import Clip, TripEnd
from cabinscope_ingest.aligning import Aligner, Sampled
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.receiving import Connection, Receiver

WAIT_S = 2.0
"""How long a window waits for a camera that is connected: a little more than a slow one takes between frames."""
STALE_AFTER_S = 3.0
"""A live clip that has waited this long for a model is shed."""
_TICK_S = 0.2


def cut_live(
    cameras: Sequence[Camera],
    aligner: Aligner,
    detector: FaceDetector,
    started_at: float,
    closed_at: Callable[[], float | None],
    checked: Callable[[str], str] = str,
    spool: Path | None = None,
) -> Generator[Clip | Connection | TripEnd, None, None]:
    """Times are Unix times. The trip ends when `closed_at` gives one.

    Each URL goes through `checked` before use, and the video is written in pieces to `spool`.
    """
    inbox: SimpleQueue[Sampled | Connection] = SimpleQueue()
    stopping = threading.Event()
    aligner.absent = {camera.name for camera in cameras}
    wait_s = WAIT_S - min([0.0, *(camera.offset_s or 0 for camera in cameras)])

    def lateness_s(track: Track, window: int) -> float:
        reach_s = max((feed.frames - 1) * feed.step_s / 2 for feed in track.feeds.values())
        return time.time() - started_at - (window + 0.5) * track.hop_s - reach_s - wait_s

    for camera in cameras:
        Receiver(camera, aligner, detector, started_at, inbox, stopping, checked, spool).start()
    try:
        while (until := closed_at()) is None:
            with suppress(Empty):
                # All that has come is taken first, so that nothing counts as overdue that only waited here.
                for news in [inbox.get(timeout=_TICK_S), *(inbox.get() for _ in range(inbox.qsize()))]:
                    if isinstance(news, Sampled):
                        aligner.add(news)
                    else:
                        (aligner.absent.add if news.problem else aligner.absent.discard)(news.view)
                        yield news
            for clip in aligner.clips(lambda track, window: lateness_s(track, window) > 0):
                is_stale = clip.frames and lateness_s(aligner.tracks[clip.track], clip.index) > STALE_AFTER_S - WAIT_S
                yield clip.shed() if is_stale else clip
                if clip.frames and not inbox.empty():
                    break  # More has come while the consumer was busy.
    finally:
        stopping.set()
    given_s = max((count - 0.5) * aligner.tracks[name].hop_s for name, count in aligner.windows.items())
    duration_s = round(max(until - started_at, given_s + 0.001), 3)
    yield from aligner.rest(duration_s)
    yield TripEnd(duration_s, aligner.windows)
