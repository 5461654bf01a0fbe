"""The ingest service: takes uploads, and sends the clips of every unfinished trip that Redis lacks."""

import threading
import time
from contextlib import closing, suppress
from functools import partial

import structlog

from cabinscope_core import metrics
from cabinscope_core.bundle import Bundle
from cabinscope_core.bus import Claim, ClaimLostError, Stream
from cabinscope_core.codec import Message, encode
from cabinscope_core.database import Database, scores, trips
from cabinscope_core.errors import CabinscopeError
from cabinscope_core.results import Status, Trip
from cabinscope_core.rpc import serving
from cabinscope_core.service import Service
from cabinscope_core.windows import Clip, TripEnd
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.uploads import Uploads
from cabinscope_protos.v1 import ingest_pb2, ingest_pb2_grpc

SENDERS = 4
"""Trips that are decoded at a time."""
LOOK_EVERY_S = 1.0
WAIT_FOR_ROOM_S = 0.05

log = structlog.get_logger()


def run(service: Service) -> None:
    settings = service.settings
    database = Database(settings)
    bundle = service.bundles.add(Bundle.open(settings.bundle))
    sender = Sender(service, database)
    uploads = Uploads(sender.folder, database, bundle, int(settings.max_upload_gb * 1e9), sender.wake.set)
    register = partial(ingest_pb2_grpc.add_IngestServiceServicer_to_server, uploads)
    descriptor = ingest_pb2.DESCRIPTOR.services_by_name["IngestService"]
    with serving(descriptor, register, settings.listen_host, settings.ingest_port):
        service.report_backlog(Stream.CLIPS)
        for _ in range(SENDERS):
            service.repeat(sender.send_next_trip)
        service.run_until_stopped()


class Sender:
    def __init__(self, service: Service, database: Database) -> None:
        self._service, self._database = service, database
        self.folder = service.settings.inside_home("videos")
        self.wake = threading.Event()

    def send_next_trip(self) -> None:
        """Send the oldest unfinished trip that nobody has claimed, or wait for one."""
        self.wake.clear()
        with self._database.reading() as db:
            unfinished = trips.unfinished(db)
        for trip in unfinished:
            if claim := self._service.bus.claim(trip.trip_id):
                sent = False
                try:
                    with suppress(ClaimLostError):
                        sent = self._send(trip, claim)
                except CabinscopeError as error:
                    self._fail(trip, str(error))
                finally:
                    claim.keep() if sent else claim.release()
                return
        self.wake.wait(LOOK_EVERY_S)

    def _send(self, trip: Trip, claim: Claim) -> bool:
        """Returns whether all of the trip is now on the bus."""
        with self._database.reading() as db:
            if not trips.progress(db, [trip.trip_id]):
                return False  # It finished between the listing and the claim.
            views, stored = (trips.views(db, trip.trip_id, self.folder / trip.trip_id), scores.stored(db, trip.trip_id))
        manifest = self._service.bundles.get(trip.bundle_id).manifest
        with closing(cut(views, manifest, uploaded=True)) as items:
            for item in items:
                if self._service.stopping.is_set():
                    return False
                if isinstance(item, Clip) and (item.track, item.index) in stored:
                    claim.renew()
                elif not self._publish(Message(trip.trip_id, trip.bundle_id, time.time(), item), claim):
                    return False
        return True

    def _publish(self, message: Message[Clip | TripEnd], claim: Claim) -> bool:
        item, encoded = message.body, encode(message)
        if isinstance(item, Clip):
            metrics.CLIPS_IN.labels("ingest").inc()
            if item.reason:
                metrics.CLIPS_DROPPED.labels("ingest", item.reason).inc()
        while not claim.offer(Stream.CLIPS if isinstance(item, Clip) else Stream.FUSED, encoded):
            if self._service.stopping.wait(WAIT_FOR_ROOM_S):
                return False
        metrics.CLIPS_OUT.labels("ingest").inc(isinstance(item, Clip))
        return True

    def _fail(self, trip: Trip, cause: str) -> None:
        log.warning("trip failed", trip_id=trip.trip_id, cause=cause)
        with self._database.writing() as db:
            trips.update(db, trip.trip_id, status=Status.FAILED, error=cause)
