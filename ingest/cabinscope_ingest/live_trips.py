"""Runs live trips in the ingest service, each on its own thread, so that no vehicle waits for another."""

import time
from contextlib import closing
from functools import partial

import structlog

from cabinscope_core import metrics
from cabinscope_core.bus import Claim, Stream
from cabinscope_core.codec import Message, encode
from cabinscope_core.database import Database, cameras, trips
from cabinscope_core.results import Reason, Trip
from cabinscope_core.service import Service
from cabinscope_core.views import MAX_DURATION_S
from cabinscope_core.windows import Clip, Fused, TripEnd
from cabinscope_ingest.aligning import Aligner
from cabinscope_ingest.claims import Claims
from cabinscope_ingest.evidence import spool
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.live import STALE_AFTER_S, cut_live
from cabinscope_ingest.networks import CameraNetworks
from cabinscope_ingest.receiving import Connection

LOOK_EVERY_S = 0.25

log = structlog.get_logger()


class LiveTrips:
    def __init__(self, service: Service, database: Database, networks: CameraNetworks, detector: FaceDetector) -> None:
        self._service, self._database, self._networks, self._detector = service, database, networks, detector
        self._closed_at: dict[str, float | None] = {}
        self.claims = Claims(service.bus)

    def tend(self) -> None:
        """Learn which trips have been closed, and take on those that no worker has."""
        self.claims.tend()
        with self._database.reading() as db:
            self._closed_at = cameras.closing_times(db)
            receiving, down = cameras.count(db)
        metrics.CAMERAS.labels("receiving").set(receiving)
        metrics.CAMERAS.labels("down").set(down)
        for trip_id in self._closed_at:
            # A pause after each lets other workers take the next, so that vehicles spread over them.
            if self.claims.start(trip_id, partial(self._send, trip_id)):
                time.sleep(0.02)
        self._service.stopping.wait(LOOK_EVERY_S)

    def _send(self, trip_id: str, claim: Claim) -> bool:
        """It begins at the last stored window, so whatever an earlier worker lost is recorded as unobserved."""
        with self._database.reading() as db:
            if not (progress := trips.progress(db, [trip_id]).get(trip_id)):
                return False
            trip, sources = trips.get(db, progress.tenant, trip_id), cameras.of_trip(db, trip_id)
        started_at = trip.created_at.timestamp()
        aligner = Aligner(self._service.bundles.get(trip.bundle_id).manifest, trip.views, progress.windows_done)
        (folder := spool(self._service.settings) / trip_id).mkdir(parents=True, exist_ok=True)
        items = cut_live(
            sources,
            aligner,
            self._detector,
            started_at,
            lambda: self._closed_at.get(trip_id),
            self._networks.pinned,
            folder,
        )
        with closing(items):
            for item in items:
                if self._service.stopping.is_set():
                    return False
                if isinstance(item, Connection):
                    self._note(trip, item)
                elif not self._publish(trip, item, claim):
                    return False
                if time.time() - started_at > MAX_DURATION_S and self._closed_at.get(trip_id) is None:
                    with self._database.writing() as db:
                        cameras.renew(db, progress.tenant, trip_id, self._service.bundles.live(db))
        return True

    def _publish(self, trip: Trip, item: Clip | TripEnd, claim: Claim) -> bool:
        """A clip never waits for room: it is shed. One with no frames has no need of the models, and skips them."""
        now = time.time()
        message = partial(Message, trip.trip_id, trip.bundle_id, now)
        body: Fused | TripEnd
        if isinstance(item, Clip):
            if item.frames and not claim.offer(Stream.LIVE, encode(message(item, now + STALE_AFTER_S))):
                item = item.shed()
            metrics.count_cut(item.reason)
            if item.frames:
                return True
            body = Fused(item.track, item.index, None, {}, reason=item.reason or Reason.NO_FRAMES, faults=item.faults)
        else:
            body = item
        return claim.send(Stream.FUSED, encode(message(body)), self._service.stopping)

    def _note(self, trip: Trip, connection: Connection) -> None:
        log.info("camera", trip_id=trip.trip_id, view=connection.view, state=connection.problem or "receiving")
        with self._database.writing() as db:
            cameras.note_problem(db, trip.trip_id, connection.view, connection.problem)
