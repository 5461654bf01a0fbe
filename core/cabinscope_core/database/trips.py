"""Queries on trips."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from cabinscope_core.cameras import Camera
from cabinscope_core.database.schema import trips
from cabinscope_core.errors import NotFoundError
from cabinscope_core.results import Status, Trip
from cabinscope_core.views import View
from cabinscope_core.windows import TripEnd

_UPDATE = trips.update().where(trips.c.trip_id == sa.bindparam("which"))
_PROGRESS = (
    sa.select(*trips.c["tenant", "trip_id", "bundle_id", "status", "windows_done", "window_counts", "duration_s"])
    .where(trips.c.trip_id.in_(sa.bindparam("trip_ids", expanding=True)))
    .order_by(trips.c.tenant, trips.c.trip_id)
)
_LOCKING = _PROGRESS.with_for_update(key_share=True)


@dataclass
class Progress:
    """How far localization has got with an unfinished trip."""

    tenant: str
    trip_id: str
    bundle_id: str
    windows_done: dict[str, int]
    end: TripEnd | None


def add(
    db: sa.Connection,
    tenant: str,
    trip_id: str,
    views: Sequence[View] | Sequence[Camera],
    *,
    bundle_id: str,
    request_id: str = "",
    vehicle_id: str = "",
    driver_id: str = "",
    duration_s: float = 0.0,
) -> Trip:
    row: dict[str, object] = {
        "trip_id": trip_id,
        "tenant": tenant,
        "request_id": request_id or None,
        "vehicle_id": vehicle_id,
        "driver_id": driver_id,
        "bundle_id": bundle_id,
        "views": [_stored(view) for view in views],
        "live": isinstance(views[0], Camera),
        "status": Status.PROCESSING,
        "created_at": time.time(),
        "duration_s": duration_s,
        "processed_s": 0.0,
        "error": "",
        "windows_done": {},
    }
    db.execute(trips.insert(), row)
    return get(db, tenant, trip_id)


def get(db: sa.Connection, tenant: str, trip_id: str) -> Trip:
    row = db.execute(trips.select().where(trips.c.tenant == tenant, trips.c.trip_id == trip_id)).first()
    if row is None:
        raise NotFoundError(f"there is no trip {trip_id[:64]!r}")
    return from_row(row)


def with_request_id(db: sa.Connection, tenant: str, request_id: str) -> Trip | None:
    row = db.execute(trips.select().where(trips.c.tenant == tenant, trips.c.request_id == request_id)).first()
    return from_row(row) if row else None


def oldest_uploads(db: sa.Connection, each: int = 300) -> list[tuple[str, str]]:
    """The tenant and id of each tenant's oldest unfinished uploads, of which some may be on the bus already."""
    place = sa.func.row_number().over(partition_by=trips.c.tenant, order_by=trips.c.created_at).label("place")
    ranked = (
        sa.select(trips.c.tenant, trips.c.trip_id, place)
        .where(trips.c.status == Status.PROCESSING, ~trips.c.live)
        .subquery()
    )
    return [
        (row.tenant, row.trip_id)
        for row in db.execute(ranked.select().where(ranked.c.place <= each).order_by(ranked.c.place))
    ]


def views(db: sa.Connection, trip_id: str, folder: Path) -> list[View]:
    """Those whose files lie in `folder`. A live view has many small ones, and its path stands for them all."""
    stored = db.scalar(sa.select(trips.c.views).where(trips.c.trip_id == trip_id, trips.c.has_video)) or ()
    return [
        View(
            **view | {"path": folder / view.get("path", ""), "later": [folder / each for each in view.get("later", ())]}
        )
        for view in stored
    ]


def reached(db: sa.Connection, trip_id: str) -> tuple[bool, float] | None:
    """Whether a trip has finished, and how much of it has been processed; None if there is no such trip."""
    row = db.execute(sa.select(trips.c.status, trips.c.processed_s).where(trips.c.trip_id == trip_id)).first()
    return (row.status != Status.PROCESSING, row.processed_s) if row else None


def progress(db: sa.Connection, trip_ids: Collection[str], *, lock: bool = False) -> dict[str, Progress]:
    """The progress of those of these trips that are unfinished. All writers lock in this order, so none deadlock."""
    rows = db.execute(_LOCKING if lock else _PROGRESS, {"trip_ids": list(trip_ids)})
    return {
        row.trip_id: Progress(
            row.tenant,
            row.trip_id,
            row.bundle_id,
            row.windows_done,
            row.window_counts and TripEnd(row.duration_s, row.window_counts),
        )
        for row in rows
        if row.status == Status.PROCESSING
    }


def update(db: sa.Connection, trip_id: str, **columns: object) -> None:
    update_all(db, {trip_id: columns})


def update_all(db: sa.Connection, columns_by_trip: Mapping[str, Mapping[str, object]]) -> None:
    if columns_by_trip:
        db.execute(_UPDATE, [{"which": trip_id, **columns} for trip_id, columns in columns_by_trip.items()])


def _stored(view: View | Camera) -> dict[str, object]:
    """A camera's URL is kept only while the camera is, in its own table."""
    if isinstance(view, Camera):
        return {name: value for name, value in vars(view).items() if name != "url"}
    return vars(view) | {"path": view.path.name, "later": [each.name for each in view.later]}


def from_row(row: sa.Row[Any]) -> Trip:
    return Trip(
        row.trip_id,
        row.vehicle_id,
        row.driver_id,
        row.bundle_id,
        tuple(view["name"] for view in row.views),
        Status(row.status),
        datetime.fromtimestamp(row.created_at, UTC),
        row.duration_s,
        row.processed_s,
        row.error,
        row.live,
    )
