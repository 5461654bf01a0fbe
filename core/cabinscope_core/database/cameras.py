"""Queries on live cameras.

A vehicle that has cameras has exactly one open live trip, and that trip's views are those cameras. So any change to
them closes the trip and opens another.
"""

import time
import uuid
from collections.abc import Sequence
from dataclasses import asdict, replace

import sqlalchemy as sa

from cabinscope_core.bundle import Bundle
from cabinscope_core.cameras import Camera, CameraStatus, redacted
from cabinscope_core.database import trips as trip_queries
from cabinscope_core.database.schema import cameras, trips
from cabinscope_core.errors import InputError
from cabinscope_core.results import Status, Trip

_IS_OPEN = sa.and_(trips.c.status == Status.PROCESSING, trips.c.live, trips.c.live_until.is_(None))


def of_trip(db: sa.Connection, trip_id: str) -> list[Camera]:
    """With their passwords. There are none once the trip is closed."""
    query = sa.select(cameras.c.settings).where(cameras.c.trip_id == trip_id).order_by(cameras.c.view)
    return [Camera(**settings) for settings in db.scalars(query)]


def statuses(db: sa.Connection, tenant: str, vehicle_id: str = "") -> list[CameraStatus]:
    query = (
        sa.select(cameras, trips.c.vehicle_id, trips.c.driver_id)
        .join(trips)
        .where(trips.c.tenant == tenant)
        .order_by(trips.c.vehicle_id, cameras.c.view)
    )
    rows = db.execute(query.where(trips.c.vehicle_id == vehicle_id) if vehicle_id else query)
    return [
        CameraStatus(row.vehicle_id, row.driver_id, row.trip_id, replace(camera, url=redacted(camera.url)), row.problem)
        for row in rows
        for camera in [Camera(**row.settings)]
    ]


def open_trip(db: sa.Connection, tenant: str, vehicle_id: str) -> Trip | None:
    trip_id = db.scalar(
        sa.select(trips.c.trip_id).where(trips.c.tenant == tenant, trips.c.vehicle_id == vehicle_id, _IS_OPEN)
    )
    return trip_queries.get(db, tenant, trip_id) if trip_id else None


def open_on_others(db: sa.Connection, bundle_id: str) -> list[tuple[str, str]]:
    """The tenant and id of each open trip on any other bundle."""
    query = sa.select(trips.c.tenant, trips.c.trip_id).where(_IS_OPEN, trips.c.bundle_id != bundle_id)
    return [(row.tenant, row.trip_id) for row in db.execute(query.order_by(trips.c.tenant, trips.c.trip_id))]


def replace_all(
    db: sa.Connection, tenant: str, vehicle_id: str, driver_id: str, new: Sequence[Camera], bundle_id: str
) -> Trip | None:
    """Gives the vehicle's new trip, if it has any camera left."""
    if closing := open_trip(db, tenant, vehicle_id):
        db.execute(cameras.delete().where(cameras.c.trip_id == closing.trip_id))
        trip_queries.update(db, closing.trip_id, live_until=time.time())
    if not new:
        return None
    trip_id = uuid.uuid4().hex
    trip = trip_queries.add(db, tenant, trip_id, new, bundle_id=bundle_id, vehicle_id=vehicle_id, driver_id=driver_id)
    rows = [{"trip_id": trip_id, "view": each.name, "settings": asdict(each), "problem": "connecting"} for each in new]
    db.execute(cameras.insert(), rows)
    return trip


def renew(db: sa.Connection, tenant: str, trip_id: str, bundle: Bundle) -> None:
    """Go on with an open trip's cameras in a new trip: on `bundle` if that has their views, or else as before."""
    if same := of_trip(db, trip_id):
        trip, bundle_id = trip_queries.get(db, tenant, trip_id), bundle.id
        try:
            bundle.manifest.sources(trip.views)
        except InputError:
            bundle_id = trip.bundle_id
        replace_all(db, tenant, trip.vehicle_id, trip.driver_id, same, bundle_id)


def count(db: sa.Connection) -> tuple[int, int]:
    """How many cameras are delivering, and how many are not."""
    receiving, total = db.execute(
        sa.select(sa.func.count().filter(cameras.c.problem == ""), sa.func.count()).select_from(cameras)
    ).one()
    return receiving, total - receiving


def count_vehicles(db: sa.Connection, tenant: str) -> int:
    return db.scalar(sa.select(sa.func.count()).where(trips.c.tenant == tenant, _IS_OPEN)) or 0


def closing_times(db: sa.Connection) -> dict[str, float | None]:
    """For each unfinished live trip, the Unix time at which it was closed, if it has been."""
    query = sa.select(trips.c.trip_id, trips.c.live_until).where(trips.c.live, trips.c.status == Status.PROCESSING)
    return {row.trip_id: row.live_until for row in db.execute(query)}


def note_problem(db: sa.Connection, trip_id: str, view: str, problem: str) -> None:
    db.execute(cameras.update().where(cameras.c.trip_id == trip_id, cameras.c.view == view), {"problem": problem})
