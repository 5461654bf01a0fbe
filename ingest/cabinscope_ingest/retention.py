"""Removes each kind of data once it is older than its setting allows. Unfinished trips are never touched."""

import time

import sqlalchemy as sa

from cabinscope_core.database import Database, erasures, schema, trips
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage

BATCH = 20
"""Trips a transaction, so that other writers get their turns."""
_DAY_S = 86_400


def pause_s(settings: Settings) -> float:
    """From one sweep to the next."""
    limits = [days * _DAY_S / 10 for name, days in settings if name.startswith("keep_") and days]
    return max(1, min([600, *limits]))


def sweep(settings: Settings, database: Database, videos: Storage) -> None:
    """A trip that has expired as a whole is left for `Eraser.finish`."""

    def expired(days: float | None, *conditions: sa.ColumnElement[bool]) -> list[str]:
        if days is None:
            return []
        with database.reading() as db:
            return erasures.finished_before(db, time.time() - days * _DAY_S, *conditions, limit=BATCH)

    row = schema.trips.c
    while trip_ids := expired(settings.keep_trips_days):
        with database.writing() as db:
            erasures.remove_trips(db, trip_ids)
    for days, is_its_kind in ((settings.keep_video_days, ~row.live), (settings.keep_evidence_days, row.live)):
        while trip_ids := expired(days, is_its_kind, row.has_video):
            for trip_id in trip_ids:
                videos.remove(trip_id)
                with database.writing() as db:
                    trips.update(db, trip_id, has_video=False)
    for days, table in ((settings.keep_scores_days, schema.scores), (settings.keep_speeds_days, schema.speeds)):
        while trip_ids := expired(days, sa.exists().where(table.c.trip_id == row.trip_id)):
            for trip_id in trip_ids:
                with database.writing() as db:
                    db.execute(table.delete().where(table.c.trip_id == trip_id))
