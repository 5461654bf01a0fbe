"""Runs live trips in the ingest service, each on its own thread, so that no vehicle waits for another."""

import threading
import time
from contextlib import closing, suppress

import redis
import structlog

from cabinscope_core import metrics
from cabinscope_core.bundle import Bundle
from cabinscope_core.bus import MAX_CLIPS, Claim, ClaimLostError, Stream
from cabinscope_core.codec import Message, encode
from cabinscope_core.database import Database, cameras, trips
from cabinscope_core.errors import InputError
from cabinscope_core.results import Trip
from cabinscope_core.service import Service
from cabinscope_core.views import MAX_DURATION_S
from cabinscope_core.windows import Clip, Fused, Reason, TripEnd
from cabinscope_ingest.aligning import Aligner
from cabinscope_ingest.live import STALE_AFTER_S, cut_live
from cabinscope_ingest.receiving import Connection

LOOK_EVERY_S = 0.25

log = structlog.get_logger()


class LiveTrips:
    def __init__(self, service: Service, database: Database, bundle: Bundle) -> None:
        self._service, self._database, self._bundle = service, database, bundle
        self._closed_at: dict[str, float | None] = {}
        self._threads: dict[str, threading.Thread] = {}

    def tend(self) -> None:
        """Learn which trips have been closed, and take on each that no worker has."""
        with self._database.reading() as db:
            self._closed_at = cameras.closing_times(db)
        self._threads = {trip_id: thread for trip_id, thread in self._threads.items() if thread.is_alive()}
        for trip_id in self._closed_at.keys() - self._threads.keys():
            if claim := self._service.bus.claim(trip_id):
                self._threads[trip_id] = threading.Thread(target=self._run, args=(trip_id, claim), daemon=True)
                self._threads[trip_id].start()
        self._service.stopping.wait(LOOK_EVERY_S)

    def release(self) -> None:
        """At shutdown, wait for each trip's claim to be given up, so that the next start need not."""
        for thread in self._threads.values():
            thread.join()

    def _run(self, trip_id: str, claim: Claim) -> None:
        with suppress(ClaimLostError, redis.RedisError):  # The next claim records what was lost as unobserved.
            claim.keep() if self._send(trip_id, claim) else claim.release()

    def _send(self, trip_id: str, claim: Claim) -> bool:
        """Returns whether all of the trip is now on the bus."""
        with self._database.reading() as db:
            trip, sources = trips.get(db, trip_id), cameras.of_trip(db, trip_id)
            if not (progress := trips.progress(db, [trip_id]).get(trip_id)):
                return False
        started_at = trip.created_at.timestamp()
        aligner = Aligner(self._service.bundles.get(trip.bundle_id).manifest, trip.views, progress.windows_done)
        if trip.bundle_id != self._bundle.id:
            self._renew(trip)
        with closing(cut_live(sources, aligner, started_at, lambda: self._closed_at.get(trip_id))) as items:
            for item in items:
                if self._service.stopping.is_set():
                    return False
                if isinstance(item, Connection):
                    self._note(trip, item)
                elif not self._publish(trip, item, claim):
                    return False
                if time.time() - started_at > MAX_DURATION_S and self._closed_at.get(trip_id) is None:
                    self._renew(trip)
        return True

    def _publish(self, trip: Trip, item: Clip | TripEnd, claim: Claim) -> bool:
        """A live clip never waits for room. It has more than an upload's, and past that it is shed."""
        now, body = time.time(), item
        message = Message(trip.trip_id, trip.bundle_id, now, item, expires_at=now + STALE_AFTER_S)
        if isinstance(body, TripEnd):
            return claim.send(Stream.FUSED, encode(message), self._service.stopping)
        if body.frames and not claim.offer(Stream.CLIPS, encode(message), 2 * MAX_CLIPS):
            body = body.shed()
        metrics.count_cut(body.reason)
        blank = Fused(body.track, body.index, None, {}, reason=body.reason or Reason.NO_FRAMES)
        return bool(body.frames) or claim.send(
            Stream.FUSED, encode(Message(trip.trip_id, trip.bundle_id, now, blank)), self._service.stopping
        )

    def _renew(self, trip: Trip) -> None:
        """Go on with an open trip's cameras in a new trip, on the cluster's bundle if that has their views."""
        bundle_id = self._bundle.id
        try:
            self._bundle.manifest.sources(trip.views)
        except InputError as error:
            log.warning("a live trip stays on its old bundle", trip_id=trip.trip_id, cause=str(error))
            if time.time() - trip.created_at.timestamp() <= MAX_DURATION_S:
                return
            bundle_id = trip.bundle_id
        with self._database.writing() as db:
            if sources := cameras.of_trip(db, trip.trip_id):
                cameras.replace_all(db, trip.vehicle_id, trip.driver_id, sources, bundle_id)

    def _note(self, trip: Trip, connection: Connection) -> None:
        log.info("camera", trip_id=trip.trip_id, view=connection.view, state=connection.problem or "receiving")
        metrics.CAMERA_FAILURES.inc(bool(connection.problem))
        with self._database.writing() as db:
            cameras.note_problem(db, trip.trip_id, connection.view, connection.problem)
