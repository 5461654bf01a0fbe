"""Queries on live cameras.

A vehicle that has cameras has exactly one open live trip, and that trip's views are those cameras. So any change to
them closes the trip and opens another.
"""

import time
import uuid
from collections.abc import Sequence
from dataclasses import asdict, replace

import sqlalchemy as sa

from cabinscope_core.cameras import Camera, CameraStatus, redacted
from cabinscope_core.database import trips as trip_queries
from cabinscope_core.database.schema import cameras, trips
from cabinscope_core.results import Status

_IS_OPEN = sa.and_(trips.c.live, trips.c.live_until.is_(None))


def of_trip(db: sa.Connection, trip_id: str) -> list[Camera]:
    """With their passwords. There are none once the trip is closed."""
    query = sa.select(cameras.c.settings).where(cameras.c.trip_id == trip_id).order_by(cameras.c.view)
    return [Camera(**settings) for settings in db.scalars(query)]


def statuses(db: sa.Connection, vehicle_id: str = "") -> list[CameraStatus]:
    query = (
        sa.select(cameras, trips.c.vehicle_id, trips.c.driver_id)
        .join(trips)
        .order_by(trips.c.vehicle_id, cameras.c.view)
    )
    rows = db.execute(query.where(trips.c.vehicle_id == vehicle_id) if vehicle_id else query)
    return [
        CameraStatus(row.vehicle_id, row.driver_id, row.trip_id, replace(camera, url=redacted(camera.url)), row.problem)
        for row in rows
        for camera in [Camera(**row.settings)]
    ]


def open_trip(db: sa.Connection, vehicle_id: str) -> str | None:
    trip_id: str | None = db.scalar(sa.select(trips.c.trip_id).where(trips.c.vehicle_id == vehicle_id, _IS_OPEN))
    return trip_id


def replace_all(db: sa.Connection, vehicle_id: str, driver_id: str, new: Sequence[Camera], bundle_id: str) -> None:
    if closing := open_trip(db, vehicle_id):
        db.execute(cameras.delete().where(cameras.c.trip_id == closing))
        trip_queries.update(db, closing, live_until=time.time())
    if new:
        trip_id = uuid.uuid4().hex
        trip_queries.add(db, trip_id, new, bundle_id=bundle_id, vehicle_id=vehicle_id, driver_id=driver_id)
        rows = [
            {"trip_id": trip_id, "view": each.name, "settings": asdict(each), "problem": "connecting"} for each in new
        ]
        db.execute(cameras.insert(), rows)


def closing_times(db: sa.Connection) -> dict[str, float | None]:
    """For each unfinished live trip, the Unix time at which it was closed, if it has been."""
    query = sa.select(trips.c.trip_id, trips.c.live_until).where(trips.c.live, trips.c.status == Status.PROCESSING)
    return {row.trip_id: row.live_until for row in db.execute(query)}


def note_problem(db: sa.Connection, trip_id: str, view: str, problem: str) -> None:
    db.execute(cameras.update().where(cameras.c.trip_id == trip_id, cameras.c.view == view), {"problem": problem})
