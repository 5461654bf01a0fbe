"""Sends the clips of every unfinished upload that Redis lacks. Tenants take turns."""

import os
import threading
import time
from collections import Counter
from contextlib import closing
from functools import partial

import av
import cv2
import structlog

from cabinscope_core import metrics
from cabinscope_core.bus import Claim, Stream
from cabinscope_core.codec import Message, encode
from cabinscope_core.database import Database, scores, trips
from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.files import open_nameless
from cabinscope_core.results import Status
from cabinscope_core.service import Service
from cabinscope_core.storage import Storage
from cabinscope_core.windows import Clip
from cabinscope_ingest.claims import Claims
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.face_detector import FaceDetector

PER_TENANT = max(2, (os.cpu_count() or 1) // 2)
"""Trips of one tenant that this worker decodes at a time."""
AT_ONCE = 4 * PER_TENANT
LOOK_EVERY_S = 0.5

log = structlog.get_logger()


class UploadedTrips:
    def __init__(self, service: Service, database: Database, storage: Storage, detector: FaceDetector) -> None:
        self._service, self._database, self._storage, self._detector = service, database, storage, detector
        self._served_at: dict[str, float] = {}
        self.claims, self.wake = Claims(service.bus), threading.Event()

    def tend(self) -> None:
        """Take on each tenant's oldest free trips, beginning with the tenant that has waited longest."""
        self.wake.clear()
        self.claims.tend()
        with self._database.reading() as db:
            waiting = trips.oldest_uploads(db)
        busy = Counter(tenant for tenant, trip_id in waiting if trip_id in self.claims.running)
        for tenant, trip_id in sorted(waiting, key=lambda each: self._served_at.get(each[0], 0)):
            has_room = busy[tenant] < PER_TENANT and len(self.claims.running) < AT_ONCE
            if has_room and self.claims.start(trip_id, partial(self._send, trip_id), self.wake.set):
                busy[tenant] += 1
                self._served_at[tenant] = time.monotonic()
        self.wake.wait(LOOK_EVERY_S)

    def _send(self, trip_id: str, claim: Claim) -> bool:
        try:
            return self._send_missing(trip_id, claim)
        except (InputError, LimitError, av.FFmpegError, cv2.error) as error:  # It would fail the same way for ever.
            log.warning("trip failed", trip_id=trip_id, cause=str(error))
            with self._database.writing() as db:
                trips.update(db, trip_id, status=Status.FAILED, error=str(error))
            return False
        except FileNotFoundError:
            with self._database.writing() as db:  # If it has been erased, there is no row to change.
                trips.update(db, trip_id, status=Status.FAILED, error="its video is missing from the storage")
            return False
        finally:
            self._storage.release(trip_id)

    def _send_missing(self, trip_id: str, claim: Claim) -> bool:
        with self._database.reading() as db:
            if not (progress := trips.progress(db, [trip_id]).get(trip_id)):
                return False  # It finished between the listing and the claim.
            views, stored = trips.views(db, trip_id, self._storage.folder / trip_id), scores.stored(db, trip_id)
        self._storage.fetch(trip_id)
        manifest = self._service.bundles.get(progress.bundle_id).manifest
        with closing(cut(views, manifest, self._detector, storage=open_nameless)) as items:
            for item in items:
                if self._service.stopping.is_set():
                    return False
                if isinstance(item, Clip):
                    if (item.track, item.index) in stored:
                        continue
                    metrics.count_cut(item.reason)
                encoded = encode(Message(trip_id, progress.bundle_id, time.time(), item))
                if not claim.send(
                    Stream.CLIPS if isinstance(item, Clip) else Stream.FUSED, encoded, self._service.stopping
                ):
                    return False
        return True
