"""Queries that pick out many trips."""

import math

import sqlalchemy as sa

from cabinscope_core.database import filters
from cabinscope_core.database.schema import normal_spans, segments, trips
from cabinscope_core.database.trips import from_row
from cabinscope_core.errors import InputError
from cabinscope_core.results import SegmentFilter, Trip, Verdict
from cabinscope_core.views import MAX_DURATION_S

FEW = 1000


def page(db: sa.Connection, tenant: str, wanted: SegmentFilter, token: str, size: int) -> tuple[list[Trip], str]:
    """Newest first, with the token of the next page if there is one."""
    conditions = [trips.c.tenant == tenant, *filters.on_trip(trips, wanted)]
    if wanted.after:
        after = wanted.after.timestamp()
        was_open = trips.c.live & (sa.func.coalesce(trips.c.live_until, after) >= after)
        conditions += [trips.c.created_at >= after - 2 * MAX_DURATION_S, (trips.c.created_at >= after) | was_open]
    if wanted.before:
        conditions.append(trips.c.created_at < wanted.before.timestamp())
    if of_segment := [*filters.on_kind(segments, wanted), *filters.on_thresholds(segments, wanted)]:
        conditions.append(
            _has_segment(db, [segments.c.tenant == tenant, *filters.on_trip(segments, wanted), *of_segment])
        )
    if token:
        conditions.append(sa.tuple_(trips.c.created_at, trips.c.trip_id) < _place(token))
    order = trips.c.created_at.desc(), trips.c.trip_id.desc()
    rows = db.execute(trips.select().where(*conditions).order_by(*order).limit(size + 1)).all()
    next_token = f"{rows[size - 1].created_at!r}/{rows[size - 1].trip_id}" if len(rows) > size else ""
    return [from_row(row) for row in rows[:size]], next_token


def reviewed(db: sa.Connection, tenant: str) -> list[Trip]:
    """Those in which anything has a verdict, oldest first."""
    judged = sa.select(segments.c.trip_id).where(segments.c.tenant == tenant, segments.c.verdict != Verdict.UNREVIEWED)
    marked = trips.c.trip_id.in_(judged.union(sa.select(normal_spans.c.trip_id)))
    return [
        from_row(row)
        for row in db.execute(trips.select().where(trips.c.tenant == tenant, marked).order_by("created_at"))
    ]


def _has_segment(db: sa.Connection, conditions: filters.Conditions) -> sa.ColumnElement[bool]:
    """Where matches are few, one pass over the segments is quicker than a look into each trip."""
    newest = sa.select(segments.c.trip_id).where(*conditions).order_by(segments.c.position.desc()).limit(FEW)
    if len(trip_ids := db.scalars(newest).all()) < FEW:
        return trips.c.trip_id.in_(set(trip_ids))
    return sa.exists().where(segments.c.trip_id == trips.c.trip_id, *conditions)


def _place(token: str) -> tuple[float, str]:
    created_at, _, trip_id = token.partition("/")
    try:
        if math.isfinite(float(created_at)) and trip_id.isalnum():
            return float(created_at), trip_id
    except ValueError:
        pass
    raise InputError(f"the page token {token[:40]!r} did not come from a list of trips")
