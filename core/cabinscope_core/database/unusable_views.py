"""Queries on how long each view of a trip was unusable."""

from dataclasses import asdict

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import unusable_views
from cabinscope_core.results import Reason, UnusableView


def put(db: sa.Connection, trip_id: str, total: UnusableView) -> None:
    """A total replaces the one that is stored for the same track, view and reason."""
    insert = upsert(db, unusable_views).values(trip_id=trip_id, **asdict(total))
    changes = {"duration_s": total.duration_s}
    db.execute(insert.on_conflict_do_update(index_elements=unusable_views.primary_key, set_=changes))


def of_trip(db: sa.Connection, trip_id: str) -> list[UnusableView]:
    rows = db.execute(unusable_views.select().where(unusable_views.c.trip_id == trip_id))
    return sorted(UnusableView(row.track, row.view, Reason(row.reason), row.duration_s) for row in rows)
