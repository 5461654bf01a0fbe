"""Cuts a recorded trip into clips."""

import heapq
from collections.abc import Generator, Iterator, Sequence

from cabinscope_core.manifest import Manifest
from cabinscope_core.views import View
from cabinscope_core.windows import Clip, TripEnd
from cabinscope_ingest.aligning import Aligner, ViewSampler
from cabinscope_ingest.recordings import facts_of, start_times, view_shots
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.video import Opener, check_duration


def cut(
    views: Sequence[View], manifest: Manifest, *, storage: Opener | None = None
) -> Generator[Clip | TripEnd, None, None]:
    """Every clip of a trip, each track's in order, and then its end. `storage` opens the files of an upload."""
    aligner = Aligner(manifest, [view.name for view in views])
    samplers = {view.name: ViewSampler(aligner, view.name, view) for view in views}
    timed = [_timed(view, start_s, storage) for view, start_s in zip(views, start_times(views, storage), strict=True)]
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


def _timed(view: View, start_s: float, storage: Opener | None) -> Iterator[tuple[float, str, Shot | None]]:
    for shot in view_shots(view, start_s, storage):
        yield shot.end_s, view.name, shot
    yield shot.end_s, view.name, None
