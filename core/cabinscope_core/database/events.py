"""Queries on the events that watchers get, which are numbered for each tenant."""

import hashlib
from collections.abc import Sequence

import sqlalchemy as sa

from cabinscope_core.database import filters, upsert
from cabinscope_core.database.schema import events, segments, tenants, trips
from cabinscope_core.database.segments import columns_of, from_row
from cabinscope_core.errors import InputError
from cabinscope_core.results import EventKind, Segment, SegmentEvent, SegmentFilter

_OF_TRIP = trips.c["vehicle_id", "driver_id", "created_at", "live"]
_AS_SEGMENTS = sa.select(*(each for each in events.c if each.name != "kind"), *_OF_TRIP).join(trips)
_KEEP_ENDED = segments.insert().from_select(
    list(_AS_SEGMENTS.selected_columns.keys()),
    _AS_SEGMENTS.where(events.c.tenant == sa.bindparam("whose"), events.c.position >= sa.bindparam("first")).where(
        events.c.kind == EventKind.ENDED
    ),
)


def add(db: sa.Connection, tenant: str, found: Sequence[tuple[str, EventKind, int, Segment]]) -> None:
    """Each is a trip's id, a kind, a segment's number, and the segment. One that has ended becomes a segment too."""
    rows = [
        columns_of(segment) | {"tenant": tenant, "trip_id": trip_id, "kind": kind, "number": number}
        for trip_id, kind, number, segment in found
    ]
    counting = upsert(db, tenants).values(tenant=tenant, last_position=len(found))
    counting = counting.on_conflict_do_update(
        index_elements=["tenant"], set_={"last_position": tenants.c.last_position + len(found)}
    )
    first = db.execute(counting.returning(tenants.c.last_position)).scalar_one() - len(found) + 1
    db.execute(events.insert(), [row | {"position": position} for position, row in enumerate(rows, first)])
    db.execute(_KEEP_ENDED, {"whose": tenant, "first": first})


def last_position(db: sa.Connection, tenant: str) -> int:
    return db.scalar(sa.select(tenants.c.last_position).where(tenants.c.tenant == tenant)) or 0


def cursor_at(tenant: str, position: int) -> str:
    return f"{position}-{hashlib.sha256(tenant.encode()).hexdigest()[:8]}"


def position_of(db: sa.Connection, tenant: str, cursor: str) -> int:
    digits = cursor.partition("-")[0]
    position = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 19 else -1
    if cursor != cursor_at(tenant, position) or not 0 <= position <= last_position(db, tenant):
        raise InputError(f"the cursor or page token {cursor[:40]!r} did not come from this cluster, for this tenant")
    return position


def after(
    db: sa.Connection, tenant: str, position: int, wanted: SegmentFilter, *, limit: int | None, reviews: bool = False
) -> list[SegmentEvent]:
    """Matching events in the order in which they were stored. No segment that has been announced is left open."""
    passes: sa.ColumnElement[bool] = sa.true()
    announced: sa.ColumnElement[bool] = sa.false()
    if thresholds := filters.on_thresholds(events, wanted):
        start = events.alias()
        same = (start.c[name] == events.c[name] for name in ("trip_id", "track", "number"))
        passes = sa.and_(events.c.kind != EventKind.WITHDRAWN, *thresholds)
        announced = sa.exists().where(*same, start.c.kind == EventKind.STARTED, *filters.on_thresholds(start, wanted))
    query = (
        sa.select(events, *_OF_TRIP, trips.c.bundle_id, passes.label("passes"))
        .join(trips)
        .where(events.c.tenant == tenant, events.c.position > position, passes | announced)
        .where(*filters.on_trip(trips, wanted), *filters.on_start(events, trips, wanted))
        .where(*filters.on_kind(events, wanted), sa.true() if reviews else events.c.kind != EventKind.REVIEWED)
    )
    return [
        SegmentEvent(
            **vars(from_row(row)),
            kind=EventKind.WITHDRAWN if row.kind == EventKind.ENDED and not row.passes else EventKind(row.kind),
            cursor=cursor_at(tenant, row.position),
        )
        for row in db.execute(query.order_by(events.c.position).limit(limit))
    ]


def open_since(db: sa.Connection, trip_id: str) -> float | None:
    """The earliest start among a trip's segments that have neither ended nor been withdrawn."""
    starts = sa.select(sa.func.min(events.c.start_s)).where(events.c.trip_id == trip_id)
    return min(db.scalars(starts.group_by(events.c.track, events.c.number).having(sa.func.count() == 1)), default=None)
