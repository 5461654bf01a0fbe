"""Queries on unobserved spans."""

from dataclasses import asdict

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import unobserved
from cabinscope_core.results import Reason, Unobserved


def add(db: sa.Connection, trip_id: str, span: Unobserved) -> None:
    """A span that is there already has grown."""
    insert = upsert(db, unobserved).values(trip_id=trip_id, **asdict(span))
    db.execute(insert.on_conflict_do_update(index_elements=unobserved.primary_key, set_={"end_s": span.end_s}))


def of_trip(db: sa.Connection, trip_id: str) -> list[Unobserved]:
    query = unobserved.select().where(unobserved.c.trip_id == trip_id).order_by(unobserved.c.start_s)
    return [Unobserved(row.track, row.start_s, row.end_s, Reason(row.reason)) for row in db.execute(query)]
