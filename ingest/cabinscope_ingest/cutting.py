"""Cuts a recorded trip into clips."""

import heapq
import math
from collections.abc import Generator, Iterator, Sequence

from cabinscope_core.manifest import Manifest
from cabinscope_core.views import View
from cabinscope_core.windows import Clip, TripEnd
from cabinscope_ingest.aligning import Aligner, ViewSampler
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.recordings import facts_of, start_times, view_shots
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.video import Opener, check_duration


def cut(
    views: Sequence[View],
    manifest: Manifest,
    detector: FaceDetector,
    *,
    storage: Opener | None = None,
    from_s: float = 0,
) -> Generator[Clip | TripEnd, None, None]:
    """Every clip of a trip from a time on, each track's in order, then its end. `storage` opens an upload's files."""
    first_windows = {name: math.ceil(from_s / track.hop_s - 0.5) for name, track in manifest.tracks.items()}
    aligner = Aligner(manifest, [view.name for view in views], first_windows)
    samplers = {view.name: ViewSampler(aligner, view.name, view, detector, from_s) for view in views}
    clip_s = max(feed.frames * feed.step_s for track in manifest.tracks.values() for feed in track.feeds.values())
    starts = zip(views, start_times(views, storage), strict=True)
    timed = [_timed(view.name, view_shots(view, start_s, storage, from_s - clip_s)) for view, start_s in starts]
    duration_s = 0.0
    for end_s, view, shot in heapq.merge(*timed, key=lambda each: each[0]):
        duration_s = end_s
        for sampled in samplers[view].add(shot):
            aligner.add(sampled)
        if shot is None:
            aligner.absent.add(view)
        yield from aligner.clips()
    yield from aligner.rest(duration_s)
    yield TripEnd(round(duration_s, 3), aligner.windows)


def inspect(views: Sequence[View], manifest: Manifest, *, storage: Opener | None = None) -> float:
    """Refuse, without decoding it, a trip that cannot be cut. Returns about how long it is, or 0."""
    manifest.sources([view.name for view in views])
    lengths = [[facts_of(view, part, storage) for part in range(len(view.paths))] for view in views]
    for view, parts in zip(views, lengths, strict=True):
        check_duration(f"view {view.name}", sum(each.claimed_s for each in parts))
    return max(sum(each.expected_s for each in parts) for parts in lengths)


def _timed(view: str, shots: Iterator[Shot]) -> Iterator[tuple[float, str, Shot | None]]:
    for shot in shots:
        yield shot.end_s, view, shot
    yield shot.end_s, view, None
