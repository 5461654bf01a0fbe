"""Queries on fused windows. They are kept so that a localizer can be rebuilt, and lost clips found."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from cabinscope_core.codec import pack, unpack_fused
from cabinscope_core.database import upsert
from cabinscope_core.database.schema import scores
from cabinscope_core.windows import Fused

_PAGE = 256
_NEXT_PAGE = (
    sa.select(scores.c.window, scores.c.reason, scores.c.arrays, scores.c.faults)
    .where(scores.c.trip_id == sa.bindparam("trip_id"), scores.c.track == sa.bindparam("track"))
    .where(scores.c.window >= sa.bindparam("start"))
    .order_by(scores.c.window)
    .limit(_PAGE)
)


def add(db: sa.Connection, windows: Sequence[tuple[str, Fused]]) -> None:
    """Store windows with their trip ids. One that is there already stays as it is."""
    rows = [
        {"trip_id": trip_id, "track": fused.track, "window": fused.index, "reason": fused.reason}
        | {"arrays": pack(fused), "faults": fused.faults or None}
        for trip_id, fused in windows
    ]
    if rows:
        db.execute(upsert(db, scores).on_conflict_do_nothing(), rows)


def unbroken_from(db: sa.Connection, trip_id: str, track: str, start: int) -> Iterator[Fused]:
    """The windows from `start` up to the first that is missing."""
    while True:
        page = db.execute(_NEXT_PAGE, {"trip_id": trip_id, "track": track, "start": start}).all()
        for index, reason, arrays, faults in page:
            if index != start:
                return
            yield unpack_fused(track, index, reason, arrays, faults)
            start += 1
        if len(page) < _PAGE:
            return


def stored(db: sa.Connection, trip_id: str) -> set[tuple[str, int]]:
    """The track and index of each window that is there."""
    query = sa.select(scores.c.track, scores.c.window).where(scores.c.trip_id == trip_id)
    return {(track, index) for track, index in db.execute(query)}


def at(db: sa.Connection, trip_id: str, track: str, windows: range) -> list[Fused]:
    query = sa.select(scores.c.window, scores.c.reason, scores.c.arrays, scores.c.faults).order_by(scores.c.window)
    query = query.where(scores.c.trip_id == trip_id, scores.c.track == track, scores.c.window.in_(list(windows)))
    return [unpack_fused(track, *row) for row in db.execute(query)]
