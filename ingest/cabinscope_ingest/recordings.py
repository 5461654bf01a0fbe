"""Places files on a trip's time line: a view's consecutive files one after another, and the views beside each other."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from cabinscope_core.results import Reason
from cabinscope_core.views import View
from cabinscope_ingest.reading import shots
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.video import Opener, Video, check_duration, open_video

CLOCK_SLACK_S = 2.0
"""Creation times are in whole seconds, and a camera takes a moment to open its next file."""


class Facts(NamedTuple):
    """What a file says of itself. A length that it does not give is 0."""

    container: str
    start_s: float | None
    created_at: float | None
    claimed_s: float
    expected_s: float


def facts_of(view: View, part: int, storage: Opener | None) -> Facts:
    with _open(view, part, storage) as video:
        return Facts(
            video.container.format.name, video.start_s, video.created_at, video.claimed_s or 0, video.expected_s
        )


def start_times(views: Sequence[View], storage: Opener | None) -> list[float]:
    """When each view begins, counted from the first that does.

    Offsets decide if any is given. Otherwise the files' timestamps do, or else their creation times, provided that
    the views then overlap: if they do not, the cameras' clocks have nothing to do with each other.
    """
    starts = [view.offset_s or 0.0 for view in views]
    if len(views) > 1 and all(view.offset_s is None for view in views):
        facts = [facts_of(view, 0, storage) for view in views]
        same_kind = len({each.container for each in facts}) == 1  # Each container has its own idea of zero.
        for clock in ([each.start_s if same_kind else None for each in facts], [each.created_at for each in facts]):
            times = [each for each in clock if each is not None]
            if len(times) == len(views) and max(times) - min(times) > 0.25:
                ends = [time_s + each.expected_s for time_s, each in zip(times, facts, strict=True)]
                starts = times if max(times) < min(ends) else starts
                break
    return [each - min(starts) for each in starts]


def view_shots(view: View, start_s: float = 0, storage: Opener | None = None, from_s: float = 0) -> Iterator[Shot]:
    """The shots of all of a view's files. Where their creation times show that one is missing, there is a gap.

    Those that end before `from_s` mean nothing, and must not be decoded.
    """
    reached_s, before = 0.0, None
    for part in range(len(view.paths)):
        with _open(view, part, storage) as video:
            if before and video.created_at:
                apart_s = video.created_at - before[0]
                # Some cameras stamp a file when they open it, and some when they close it.
                if min(abs(apart_s - before[1]), abs(apart_s - video.expected_s)) > CLOCK_SLACK_S:
                    start_s += max(0, apart_s - before[1])
            if start_s > reached_s:
                check_duration(video.name, start_s)
                yield Shot(start_s, Reason.NO_FRAMES)
            for shot in shots(video, from_s=from_s - start_s):
                check_duration(video.name, reached_s := start_s + shot.end_s)
                yield shot._replace(end_s=reached_s)
            before, start_s = (video.created_at, reached_s - start_s) if video.created_at else None, reached_s


def _open(view: View, part: int, storage: Opener | None) -> AbstractContextManager[Video]:
    """Where the server keeps an upload is none of the client's business, so errors name the view."""
    name = f"view {view.name}, file {part + 1}" if view.later else f"view {view.name}"
    return open_video(view.paths[part], view.stream, name if storage else None, storage)
