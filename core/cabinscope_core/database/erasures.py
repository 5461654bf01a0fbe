"""Queries that remove trips, or the parts of them that have expired."""

from collections.abc import Sequence

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import erasures, segments, trips
from cabinscope_core.results import Status

NOT_COMPACTED = ""
"""Takes the place of trips' ids among the erasures while the database is rewritten without them."""


def lock_trips(db: sa.Connection, tenant: str, column: str, value: str) -> list[str]:
    """In the order in which localization locks them."""
    query = sa.select(trips.c.trip_id).where(trips.c.tenant == tenant, trips.c[column] == value)
    return list(db.scalars(query.order_by(trips.c.trip_id).with_for_update()))


def remove_trips(db: sa.Connection, trip_ids: Sequence[str]) -> int:
    """With every row that is theirs. Gives the number of their segments."""
    count = 0
    for trip_id in trip_ids:
        count += db.execute(segments.delete().where(segments.c.trip_id == trip_id)).rowcount
        db.execute(trips.delete().where(trips.c.trip_id == trip_id))
        begin(db, trip_id)
    return count


def begin(db: sa.Connection, trip_id: str) -> None:
    db.execute(upsert(db, erasures).on_conflict_do_nothing(), {"trip_id": trip_id})


def unfinished(db: sa.Connection) -> list[str]:
    return list(db.scalars(erasures.select()))


def finish(db: sa.Connection, trip_ids: Sequence[str]) -> None:
    for trip_id in trip_ids:
        db.execute(erasures.delete().where(erasures.c.trip_id == trip_id))


def finished_before(db: sa.Connection, moment: float, *conditions: sa.ColumnElement[bool], limit: int) -> list[str]:
    """An upload's age counts from its arrival, and a live trip's from its close."""
    is_old = sa.func.coalesce(trips.c.live_until, trips.c.created_at) < moment
    query = sa.select(trips.c.trip_id).where(trips.c.status != Status.PROCESSING, is_old, *conditions)
    return list(db.scalars(query.limit(limit)))
