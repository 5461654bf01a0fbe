"""Queries on what localization found: segment events, and unobserved spans."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from cabinscope_core.database.schema import events, trips, unobserved
from cabinscope_core.results import EventKind, Segment, SegmentEvent, SegmentFilter, Unobserved
from cabinscope_core.windows import Reason


def add_event(db: sa.Connection, trip_id: str, kind: EventKind, number: int, segment: Segment) -> None:
    """`number` tells the segments of one track of one trip apart."""
    columns = {name: value for name, value in vars(segment).items() if name != "bundle_id"}
    db.execute(events.insert(), {"trip_id": trip_id, "kind": kind, "number": number, **columns})


def add_unobserved(db: sa.Connection, trip_id: str, span: Unobserved) -> None:
    """A span that is there already has grown."""
    insert = sqlite.insert(unobserved).values(trip_id=trip_id, **asdict(span))
    db.execute(insert.on_conflict_do_update(unobserved.primary_key, set_={"end_s": span.end_s}))


def unobserved_in(db: sa.Connection, trip_id: str) -> list[Unobserved]:
    query = unobserved.select().where(unobserved.c.trip_id == trip_id).order_by(unobserved.c.start_s)
    return [Unobserved(row.track, row.start_s, row.end_s, Reason(row.reason)) for row in db.execute(query)]


def last_position(db: sa.Connection) -> int:
    return db.scalar(sa.select(sa.func.max(events.c.position))) or 0


def events_after(
    db: sa.Connection, position: int, wanted: SegmentFilter, *, limit: int | None, only_ended: bool = False
) -> list[SegmentEvent]:
    """Matching events in the order in which they were stored. An event's cursor is its position."""
    query = (
        sa.select(events, trips.c.vehicle_id, trips.c.driver_id, trips.c.bundle_id, trips.c.live, trips.c.created_at)
        .join(trips)
        .where(events.c.position > position, *_conditions(wanted))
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
        str(row.position),
    )
