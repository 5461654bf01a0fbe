"""Queries on what localization found: segment events, and unobserved spans."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import events, tenants, trips, unobserved
from cabinscope_core.errors import InputError
from cabinscope_core.results import EventKind, Segment, SegmentEvent, SegmentFilter, Unobserved
from cabinscope_core.windows import Reason


def add_events(db: sa.Connection, tenant: str, found: Sequence[tuple[str, EventKind, int, Segment]]) -> None:
    """Each is a trip's id, a kind, the number that tells the segments of one track of it apart, and the segment."""
    counting = upsert(db, tenants).values(tenant=tenant, last_position=len(found))
    counting = counting.on_conflict_do_update(
        index_elements=["tenant"], set_={"last_position": tenants.c.last_position + len(found)}
    )
    first = db.execute(counting.returning(tenants.c.last_position)).scalar_one() - len(found) + 1
    rows = [
        {name: value for name, value in vars(segment).items() if name != "bundle_id"}
        | {"tenant": tenant, "position": position, "trip_id": trip_id, "kind": kind, "number": number}
        for position, (trip_id, kind, number, segment) in enumerate(found, first)
    ]
    db.execute(events.insert(), rows)


def add_unobserved(db: sa.Connection, trip_id: str, span: Unobserved) -> None:
    """A span that is there already has grown."""
    insert = upsert(db, unobserved).values(trip_id=trip_id, **asdict(span))
    db.execute(insert.on_conflict_do_update(index_elements=unobserved.primary_key, set_={"end_s": span.end_s}))


def unobserved_in(db: sa.Connection, trip_id: str) -> list[Unobserved]:
    query = unobserved.select().where(unobserved.c.trip_id == trip_id).order_by(unobserved.c.start_s)
    return [Unobserved(row.track, row.start_s, row.end_s, Reason(row.reason)) for row in db.execute(query)]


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


def events_after(
    db: sa.Connection, tenant: str, position: int, wanted: SegmentFilter, *, limit: int | None, only_ended: bool = False
) -> list[SegmentEvent]:
    """Matching events in the order in which they were stored."""
    query = (
        sa.select(events, trips.c.vehicle_id, trips.c.driver_id, trips.c.bundle_id, trips.c.live, trips.c.created_at)
        .join(trips)
        .where(events.c.tenant == tenant, events.c.position > position, *_conditions(wanted))
        .order_by(events.c.position)
        .limit(limit)
    )
    if only_ended:
        query = query.where(events.c.kind == EventKind.ENDED)
    return [_event(row) for row in db.execute(query)]


def _conditions(wanted: SegmentFilter) -> list[sa.ColumnElement[bool]]:
    exact = (
        (events.c.trip_id, wanted.trip_id),
        (events.c.track, wanted.track),
        (trips.c.vehicle_id, wanted.vehicle_id),
        (trips.c.driver_id, wanted.driver_id),
    )
    conditions = [column == value for column, value in exact if value]
    if wanted.labels:
        conditions.append(events.c.label.in_(wanted.labels))
    if wanted.since:
        conditions.append(trips.c.created_at >= wanted.since.timestamp())
    if wanted.until:
        conditions.append(trips.c.created_at < wanted.until.timestamp())
    return conditions


def _event(row: sa.Row[Any]) -> SegmentEvent:
    return SegmentEvent(
        f"{row.trip_id}-{row.track}-{row.number}",
        row.trip_id,
        row.vehicle_id,
        row.driver_id,
        Segment(row.track, row.label, row.start_s, row.end_s, row.confidence, tuple(row.views), row.bundle_id),
        datetime.fromtimestamp(row.created_at + row.start_s, UTC) if row.live else None,
        datetime.fromtimestamp(row.created_at + row.end_s, UTC) if row.live else None,
        EventKind(row.kind),
        cursor_at(row.tenant, row.position),
    )
