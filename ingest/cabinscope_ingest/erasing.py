"""Erases trips. Their rows go first, in a transaction that notes what is left to do, so a crash only delays it."""

import re
import shutil
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.bus import Bus
from cabinscope_core.database import Database, activations, cameras, copies, erasures, trips
from cabinscope_core.database.erasures import NOT_COMPACTED
from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.redis_client import REDIS_ERRORS
from cabinscope_core.results import Receipt
from cabinscope_core.rpc import check_id
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage
from cabinscope_ingest.evidence import spool

WORKERS_STOP_WITHIN_S = 20


class Eraser:
    def __init__(
        self, settings: Settings, database: Database, bus: Bus | None, in_hand: Callable[[], Collection[str]] = tuple
    ) -> None:
        """There is no bus while a cluster is down. `in_hand` gives the trips that this process is reading."""
        self._settings, self._database, self._bus, self._in_hand = settings, database, bus, in_hand
        self._videos, self._bundles = Storage(settings, "videos"), BundleStore(settings)
        self._one_at_a_time = threading.Lock()

    def erase(self, tenant: str, column: str, value: str) -> Receipt:
        """`column` is `driver_id`, `vehicle_id` or `trip_id`."""
        if not value:
            raise InputError("name the driver, vehicle or trip to erase")
        check_id(column, value)
        with self._one_at_a_time:
            receipt = self._remove_rows(tenant, column, value)
            self._remove_files()
            with self._database.writing() as db:  # Late, so that a repeat after a failure still names them.
                copies.remove(db, tenant, column, value)
            if receipt.trip_ids or receipt.exports:
                self._compact()
        self.finish()
        return receipt

    def finish(self) -> None:
        """Remove what is left of trips whose rows have gone."""
        with self._one_at_a_time:
            if NOT_COMPACTED in self._remove_files():
                self._compact()

    def _remove_rows(self, tenant: str, column: str, value: str) -> Receipt:
        with self._database.writing() as db:
            trip_ids, disconnected = erasures.lock_trips(db, tenant, column, value), []
            for trip_id in trip_ids:
                if column == "trip_id":
                    cameras.renew(db, tenant, trip_id, self._bundles.live(db))
                elif cameras.of_trip(db, trip_id):
                    disconnected.append(trips.get(db, tenant, trip_id).vehicle_id)
            exports, bundles = self._copies(db, tenant, column, value, had_trips=bool(trip_ids))
            count = erasures.remove_trips(db, trip_ids)
            if trip_ids or exports:
                erasures.begin(db, NOT_COMPACTED)
        return Receipt(datetime.now(UTC), tuple(trip_ids), count, tuple(disconnected), exports, bundles)

    def _remove_files(self) -> list[str]:
        """Gives the erasures that were unfinished."""
        with self._database.reading() as db:
            unfinished = erasures.unfinished(db)
        if trip_ids := [each for each in unfinished if each != NOT_COMPACTED]:
            self._remove_outside_database(trip_ids)
            with self._database.writing() as db:
                erasures.finish(db, trip_ids)
        return unfinished

    def _compact(self) -> None:
        self._database.compact()
        with self._database.writing() as db:
            erasures.finish(db, [NOT_COMPACTED])

    def _remove_outside_database(self, trip_ids: Sequence[str]) -> None:
        try:
            if self._bus:
                self._bus.purge(trip_ids)
        except REDIS_ERRORS as error:
            raise UnavailableError("Redis is not available; the erasure will be finished when it is") from error
        deadline = time.monotonic() + WORKERS_STOP_WITHIN_S
        while not set(trip_ids).isdisjoint(self._in_hand()) and time.monotonic() < deadline:
            time.sleep(0.05)
        for trip_id in trip_ids:
            while (folder := spool(self._settings) / trip_id).exists():  # A camera may be adding one last piece.
                with suppress(FileNotFoundError):
                    shutil.rmtree(folder, ignore_errors=time.monotonic() < deadline)
            self._videos.remove(trip_id)
        for path in self._settings.inside_home("logs").glob("*.log"):
            _blank_lines(path, {each.encode() for each in trip_ids})

    def _copies(
        self, db: sa.Connection, tenant: str, column: str, value: str, had_trips: bool
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """A bundle is known because it was trained here, or because the cluster has run it and it names the driver."""
        rows = copies.matching(db, tenant, column, value)
        drivers = {copies.driver_in_export(row.driver_id, row.vehicle_id).casefold() for row in rows}
        if column == "driver_id" and had_trips:
            drivers.add(value.casefold())
        bundles = {
            bundle.id: bundle.manifest.name
            for bundle in map(self._bundles.get, activations.ever(db))
            if any(each.casefold() in drivers for track in bundle.tracks.values() for each in track.trained_on)
        } | {row.copy_id: row.folder for row in rows if row.kind == copies.BUNDLE}
        exports = sorted({row.folder for row in rows if row.kind == copies.EXPORT})
        return tuple(exports), tuple(f"{bundle_id} {where}" for bundle_id, where in sorted(bundles.items()))


def _blank_lines(log: Path, trip_ids: Collection[bytes]) -> None:
    """Overwrite each line that names one of the trips, in place, since its process is still appending."""
    with log.open("rb") as reading, log.open("r+b") as writing:
        position = 0
        for line in reading:
            if any(each in trip_ids for each in re.findall(rb"[0-9a-f]{32}", line)):
                writing.seek(position)
                writing.write(b"(erased)".ljust(len(line.rstrip(b"\n"))))
            position += len(line)
