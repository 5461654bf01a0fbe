"""The gRPC service that takes uploads. A trip is acknowledged only once its video is safely on disk."""

import errno
import shutil
import uuid
from collections.abc import Callable

import grpc

from cabinscope_core.access import Access
from cabinscope_core.api.trips import speed_from, trip_message
from cabinscope_core.bundle import Bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, cameras, speeds, trips
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import InputError, LimitError, NotFoundError
from cabinscope_core.files import building, open_nameless
from cabinscope_core.results import Trip
from cabinscope_core.rpc import check_id
from cabinscope_core.speeds import check_within, checked
from cabinscope_core.storage import Storage
from cabinscope_core.views import check_file_count, view_name
from cabinscope_ingest.cutting import inspect
from cabinscope_ingest.upload_files import Requests, receive
from cabinscope_protos.v1 import ingest_pb2, ingest_pb2_grpc

SPARE_BYTES = 256 << 20
"""Uploads leave this much of the disk to the database."""


class Uploads(ingest_pb2_grpc.IngestServiceServicer):
    def __init__(
        self,
        access: Access,
        database: Database,
        bundles: BundleStore,
        storage: Storage,
        max_bytes: int,
        on_trip: Callable[[], None],
    ) -> None:
        self._access, self._database, self._bundles, self._storage = access, database, bundles, storage
        self._max_bytes, self._on_trip = max_bytes, on_trip

    def UploadTrip(self, request_iterator: Requests, context: grpc.ServicerContext) -> ingest_pb2.UploadTripResponse:
        with self._access.call(context, Scope.UPLOAD) as tenant:
            first = next(request_iterator, None)
            if first is None or not first.HasField("header"):
                raise InputError("an upload must begin with its header")
            for field in ("request_id", "vehicle_id", "driver_id"):
                check_id(field, getattr(first.header, field))
            with self._database.reading() as db:
                trip, bundle = trips.with_request_id(db, tenant, first.header.request_id), self._bundles.live(db)
            trip = trip or self._receive(tenant, first.header, request_iterator, bundle)
            self._on_trip()
            return ingest_pb2.UploadTripResponse(trip=trip_message(trip))

    def AddSpeedSamples(
        self, request: ingest_pb2.AddSpeedSamplesRequest, context: grpc.ServicerContext
    ) -> ingest_pb2.AddSpeedSamplesResponse:
        with self._access.call(context, Scope.UPLOAD) as tenant, self._database.writing() as db:
            if not (whose := request.trip_id or request.vehicle_id):
                raise InputError("speed samples need a trip_id or a vehicle_id")
            check_id("an id", whose)
            if not (trip := trips.get(db, tenant, whose) if request.trip_id else cameras.open_trip(db, tenant, whose)):
                raise NotFoundError("the vehicle has no live camera")
            trips.progress(db, [trip.trip_id], lock=True)  # No segment of it ends until these can be seen.
            samples = checked(speed_from(each, trip.created_at if trip.live else None) for each in request.samples)
            speeds.add(db, trip.trip_id, samples)
            return ingest_pb2.AddSpeedSamplesResponse()

    def _check(self, header: ingest_pb2.TripHeader, bundle: Bundle) -> None:
        bundle.manifest.sources([view_name(view.name) for view in header.views])
        for view in header.views:
            check_file_count(view_name(view.name), len(view.file_sizes))
            if min(view.file_sizes, default=0) <= 0:
                raise InputError(f"view {view_name(view.name)}: a file is empty, or file_sizes is not set")
        size = sum(sum(view.file_sizes) for view in header.views)
        if size > self._max_bytes:
            raise LimitError(f"the upload is past the limit of {self._max_bytes / 1e9:g} GB a trip")
        if size + SPARE_BYTES > shutil.disk_usage(self._storage.folder).free:
            raise LimitError("the server's disk has no room for this upload")

    def _receive(self, tenant: str, header: ingest_pb2.TripHeader, requests: Requests, bundle: Bundle) -> Trip:
        self._check(header, bundle)
        trip_id = uuid.uuid4().hex
        try:
            with building(self._storage.folder / trip_id) as draft:
                views, samples = receive(header, requests, draft)
                duration_s = inspect(views, bundle.manifest, storage=open_nameless)
                check_within(samples, duration_s)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise LimitError("the server's disk has no room for this upload") from error
            raise
        try:
            self._storage.share(trip_id)
        finally:
            self._storage.release(trip_id)
        with self._database.writing() as db:
            # A retry may have finished while this upload was arriving.
            if twin := trips.with_request_id(db, tenant, header.request_id):
                self._storage.remove(trip_id)
                return twin
            trip = trips.add(
                db,
                tenant,
                trip_id,
                views,
                bundle_id=bundle.id,
                request_id=header.request_id,
                vehicle_id=header.vehicle_id,
                driver_id=header.driver_id,
                duration_s=duration_s,
            )
            speeds.add(db, trip_id, samples)
            return trip
