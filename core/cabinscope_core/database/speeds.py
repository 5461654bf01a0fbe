"""Queries on speed samples."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import segments, speeds
from cabinscope_core.results import Segment
from cabinscope_core.speeds import MAX_GAP_S, SpeedSample, top_speed

_BETWEEN = (
    sa.select(speeds.c.offset_s, speeds.c.speed_kmh)
    .where(speeds.c.trip_id == sa.bindparam("trip_id"))
    .where(speeds.c.offset_s.between(sa.bindparam("start_s"), sa.bindparam("end_s")))
    .order_by(speeds.c.offset_s)
)


def add(db: sa.Connection, trip_id: str, samples: Sequence[SpeedSample]) -> None:
    """The samples are in order. Stored segments that they bear on get their top speed anew."""
    if not samples:
        return
    insert = upsert(db, speeds)
    insert = insert.on_conflict_do_update(
        index_elements=speeds.primary_key, set_={"speed_kmh": insert.excluded.speed_kmh}
    )
    db.execute(insert, [{"trip_id": trip_id, "offset_s": time_s, "speed_kmh": speed} for time_s, speed in samples])
    near = sa.select(*segments.c["track", "number", "start_s", "end_s"]).where(
        of_trip := segments.c.trip_id == trip_id,
        segments.c.end_s >= samples[0].offset_s - MAX_GAP_S,
        segments.c.start_s <= samples[-1].offset_s + MAX_GAP_S,
    )
    for track, number, start_s, end_s in db.execute(near).all():
        change = segments.update().where(of_trip, segments.c.track == track, segments.c.number == number)
        db.execute(change.values(top_speed_kmh=top_speed(around(db, trip_id, start_s, end_s), start_s, end_s)))


def around(db: sa.Connection, trip_id: str, start_s: float, end_s: float) -> list[SpeedSample]:
    """Each sample that says anything of a span."""
    rows = db.execute(_BETWEEN, {"trip_id": trip_id, "start_s": start_s - MAX_GAP_S, "end_s": end_s + MAX_GAP_S})
    return [SpeedSample(*row) for row in rows]


def on(db: sa.Connection, trip_id: str, segment: Segment) -> Segment:
    """The segment with its top speed."""
    span = segment.start_s, segment.end_s
    return replace(segment, top_speed_kmh=top_speed(around(db, trip_id, *span), *span))
