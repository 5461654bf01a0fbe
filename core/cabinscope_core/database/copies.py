"""Queries on the exports and bundles that drew on trips, so that a receipt can name them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import copies
from cabinscope_core.results import Trip

EXPORT, BUNDLE = "export", "bundle"


def driver_in_export(driver_id: str, vehicle_id: str) -> str:
    """Trips with no driver must not be split as though each had a new one."""
    return driver_id.strip() or (f"driver of {vehicle_id.strip()}" if vehicle_id.strip() else "unknown")


def add_export(db: sa.Connection, export_id: str, folder: Path, tenant: str, trips: Sequence[Trip]) -> None:
    shared = {"copy_id": export_id, "kind": EXPORT, "folder": str(folder.absolute()), "tenant": tenant}
    rows = [shared | {name: getattr(trip, name) for name in ("trip_id", "vehicle_id", "driver_id")} for trip in trips]
    db.execute(copies.insert(), rows)


def add_bundle(db: sa.Connection, bundle_id: str, folder: Path, export_id: str, drivers: Collection[str]) -> None:
    """It learnt from these drivers of an export."""
    learnt, own = {each.casefold() for each in drivers}, {"copy_id": bundle_id, "kind": BUNDLE}
    for row in db.execute(copies.select().where(copies.c.copy_id == export_id)).all():
        if driver_in_export(row.driver_id, row.vehicle_id).casefold() in learnt:
            new = row._asdict() | own | {"folder": str(folder.absolute())}
            db.execute(upsert(db, copies).on_conflict_do_nothing(), new)


def matching(db: sa.Connection, tenant: str, column: str, value: str) -> Sequence[sa.Row[Any]]:
    return db.execute(copies.select().where(copies.c.tenant == tenant, copies.c[column] == value)).all()


def remove(db: sa.Connection, tenant: str, column: str, value: str) -> None:
    db.execute(copies.delete().where(copies.c.tenant == tenant, copies.c[column] == value))
