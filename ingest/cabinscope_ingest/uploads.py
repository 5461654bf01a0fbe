"""The gRPC service that takes uploads. A trip is acknowledged only once its video is safely on disk."""

import errno
import shutil
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import grpc

from cabinscope_core import api
from cabinscope_core.access import Access
from cabinscope_core.bundle import Bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, trips
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.files import building
from cabinscope_core.results import Trip
from cabinscope_core.rpc import check_id
from cabinscope_core.storage import Storage
from cabinscope_core.views import View, check_file_count, view_name
from cabinscope_ingest.cutting import inspect
from cabinscope_protos.v1 import ingest_pb2, ingest_pb2_grpc

SPARE_BYTES = 256 << 20
"""Uploads leave this much of the disk to the database."""

Requests = Iterator[ingest_pb2.UploadTripRequest]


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
            return ingest_pb2.UploadTripResponse(trip=api.trip_message(trip))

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
                views = [_view(each, draft) for each in header.views]
                _write(
                    requests,
                    {view.name: _Files(view, each.file_sizes) for view, each in zip(views, header.views, strict=True)},
                )
                duration_s = inspect(views, bundle.manifest, uploaded=True)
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
            return trips.add(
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


def _view(message: ingest_pb2.View, folder: Path) -> View:
    name = view_name(message.name)
    first, *later = (folder / f"{name}.{part}" for part in range(len(message.file_sizes)))
    stream = message.stream if message.HasField("stream") else None
    return View(first, name, later=tuple(later), stream=stream, **api.placement_from(message.placement))


class _Files:
    """Splits one view's bytes into its files."""

    def __init__(self, view: View, sizes: Sequence[int]) -> None:
        self.total = self.missing = sum(sizes)
        self._unfilled = deque(zip(view.paths, sizes, strict=True))

    def write(self, data: memoryview) -> None:
        self.missing -= len(data)
        while data:
            path, room = self._unfilled.popleft()
            with path.open("ab") as file:
                file.write(data[:room])
            if room > len(data):
                self._unfilled.appendleft((path, room - len(data)))
            data = data[room:]


def _write(requests: Requests, views: Mapping[str, _Files]) -> None:
    for request in requests:
        if not request.HasField("chunk"):
            raise InputError("only chunks may follow the header")
        if (name := view_name(request.chunk.view)) not in views:
            raise InputError(f"unknown view {name}: the header has {', '.join(views)}")
        if len(data := request.chunk.data) > views[name].missing:
            raise InputError(f"view {name}: more bytes came than the {views[name].total} in the header")
        views[name].write(memoryview(data))
    for name, files in views.items():
        if files.missing:
            raise InputError(
                f"view {name}: the upload ended after {files.total - files.missing} of {files.total} bytes"
            )
