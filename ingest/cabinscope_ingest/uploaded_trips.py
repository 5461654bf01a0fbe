"""Sends the clips of every unfinished upload that Redis lacks."""

import threading
import time
from contextlib import closing, suppress

import av
import cv2
import structlog

from cabinscope_core import metrics
from cabinscope_core.bus import Claim, ClaimLostError, Stream
from cabinscope_core.codec import Message, encode
from cabinscope_core.database import Database, scores, trips
from cabinscope_core.errors import CabinscopeError
from cabinscope_core.results import Status, Trip
from cabinscope_core.service import Service
from cabinscope_core.windows import Clip, TripEnd
from cabinscope_ingest.cutting import cut

LOOK_EVERY_S = 1.0

log = structlog.get_logger()


class UploadedTrips:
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
            if not trip.live and (claim := self._service.bus.claim(trip.trip_id)):
                sent = False
                try:
                    with suppress(ClaimLostError):
                        sent = self._send(trip, claim)
                except CabinscopeError as error:
                    self._fail(trip, str(error))
                except (av.FFmpegError, cv2.error) as error:  # It would fail in the same way for ever.
                    self._fail(trip, f"a picture of the video cannot be converted: {error}")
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
        if isinstance(item := message.body, Clip):
            metrics.count_cut(item.reason)
        return claim.send(
            Stream.CLIPS if isinstance(item, Clip) else Stream.FUSED, encode(message), self._service.stopping
        )

    def _fail(self, trip: Trip, cause: str) -> None:
        log.warning("trip failed", trip_id=trip.trip_id, cause=cause)
        with self._database.writing() as db:
            trips.update(db, trip.trip_id, status=Status.FAILED, error=cause)
