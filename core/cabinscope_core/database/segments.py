"""Queries on segments as they now stand."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

import sqlalchemy as sa

from cabinscope_core.database import filters
from cabinscope_core.database.schema import segments, trips
from cabinscope_core.errors import NotFoundError
from cabinscope_core.results import Review, Segment, SegmentFilter, Span, TripSegment, Verdict, plain

_WITH_BUNDLE = sa.select(segments, trips.c.bundle_id).join(trips)


class Key(NamedTuple):
    """`number` tells the segments of one track of a trip apart."""

    trip_id: str
    track: str
    number: int

    @classmethod
    def of(cls, segment_id: str) -> Self:
        trip_id, _, rest = segment_id.partition("-")
        track, _, digits = rest.rpartition("-")
        return cls(trip_id, track, int(digits) if digits.isdecimal() and len(digits) < 11 else -1)

    def picks(self) -> filters.Conditions:
        # The cast lets PostgreSQL look for a number that its column could not hold.
        number = sa.cast(self.number, sa.BigInteger)
        return [segments.c.trip_id == self.trip_id, segments.c.track == self.track, segments.c.number == number]


def get(db: sa.Connection, tenant: str, key: Key) -> TripSegment:
    if (row := db.execute(_WITH_BUNDLE.where(*key.picks(), trips.c.tenant == tenant)).first()) is None:
        raise NotFoundError("there is no such segment, or it has not ended yet")
    return from_row(row)


def of_trip(db: sa.Connection, trip_id: str) -> list[TripSegment]:
    query = _WITH_BUNDLE.where(segments.c.trip_id == trip_id).order_by(segments.c.start_s, segments.c.position)
    return [from_row(row) for row in db.execute(query)]


def spans_after(db: sa.Connection, trip_id: str, time_s: float) -> list[tuple[float, float]]:
    query = sa.select(*segments.c["start_s", "end_s"]).where(segments.c.trip_id == trip_id, segments.c.end_s > time_s)
    return [(start_s, end_s) for start_s, end_s in db.execute(query)]


def page(
    db: sa.Connection, tenant: str, wanted: SegmentFilter, past: int | None, limit: int, *, newest_first: bool = False
) -> list[tuple[int, TripSegment]]:
    """Those past a position, each with its own."""
    position = segments.c.position
    conditions = [
        *filters.on_trip(segments, wanted),
        *filters.on_start(segments, segments, wanted),
        *filters.on_kind(segments, wanted),
        *filters.on_thresholds(segments, wanted),
    ]
    if past is not None:
        conditions.append(position < past if newest_first else position > past)
    order = position.desc() if newest_first else position.asc()
    query = _WITH_BUNDLE.where(segments.c.tenant == tenant, *conditions).order_by(order).limit(limit)
    return [(row.position, from_row(row)) for row in db.execute(query)]


def unreviewed_counts(db: sa.Connection, tenant: str, trip_ids: Collection[str]) -> dict[str, int]:
    query = sa.select(segments.c.trip_id, sa.func.count()).group_by(segments.c.trip_id)
    query = query.where(segments.c.tenant == tenant, segments.c.trip_id.in_(trip_ids))
    return dict(db.execute(query.where(segments.c.verdict == Verdict.UNREVIEWED)).all())


def update(db: sa.Connection, key: Key, segment: Segment) -> None:
    db.execute(segments.update().where(*key.picks()).values(columns_of(segment)))


def columns_of(segment: Segment) -> dict[str, object]:
    """Those that events have too."""
    columns = {name: value for name, value in vars(segment).items() if name != "bundle_id"}
    return columns | {"verdict": segment.verdict, "review": segment.review and plain(segment.review)}


def from_row(row: sa.Row[Any]) -> TripSegment:
    at = row._asdict()  # A row's own attributes are slow to read.
    trip_id, track, start_s, end_s = at["trip_id"], at["track"], at["start_s"], at["end_s"]
    details = at["confidence"], tuple(at["views"]), at["bundle_id"], at["top_speed_kmh"], _review(at["review"])
    start, end = (datetime.fromtimestamp(at["created_at"] + s, UTC) if at["live"] else None for s in (start_s, end_s))
    segment = Segment(track, at["label"], start_s, end_s, *details)
    return TripSegment(
        f"{trip_id}-{track}-{at['number']}", trip_id, at["vehicle_id"], at["driver_id"], segment, start, end
    )


def _review(stored: dict[str, Any] | None) -> Review | None:
    if stored is None:
        return None
    reviewed_at, original = datetime.fromisoformat(stored["reviewed_at"]), stored["original"]
    return Review(
        Verdict(stored["verdict"]), stored["reviewer"], stored["token_id"], reviewed_at, original and Span(**original)
    )
