"""The gRPC service that takes uploads. A trip is acknowledged only once its video is safely on disk."""

import errno
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import grpc

from cabinscope_core import api
from cabinscope_core.bundle import Bundle
from cabinscope_core.database import Database, trips
from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.files import building
from cabinscope_core.results import Trip
from cabinscope_core.rpc import errors_as_status
from cabinscope_core.views import WHOLE, Crop, View, view_name
from cabinscope_ingest.cutting import inspect
from cabinscope_protos.v1 import ingest_pb2, ingest_pb2_grpc

MAX_ID_LENGTH = 200
SPARE_BYTES = 256 << 20
"""Uploads leave this much of the disk to the database."""

Requests = Iterator[ingest_pb2.UploadTripRequest]


class Uploads(ingest_pb2_grpc.IngestServiceServicer):
    def __init__(
        self, folder: Path, database: Database, bundle: Bundle, max_bytes: int, on_trip: Callable[[], None]
    ) -> None:
        self._folder, self._database, self._bundle = folder, database, bundle
        self._max_bytes, self._on_trip = max_bytes, on_trip
        folder.mkdir(exist_ok=True)

    def UploadTrip(self, request_iterator: Requests, context: grpc.ServicerContext) -> ingest_pb2.UploadTripResponse:
        with errors_as_status(context):
            first = next(request_iterator, None)
            if first is None or not first.HasField("header"):
                raise InputError("an upload must begin with its header")
            self._check(first.header)
            with self._database.reading() as db:
                trip = trips.with_request_id(db, first.header.request_id)
            trip = trip or self._receive(first.header, request_iterator)
            self._on_trip()
            return ingest_pb2.UploadTripResponse(trip=api.trip_message(trip))

    def _check(self, header: ingest_pb2.TripHeader) -> None:
        for field in ("request_id", "vehicle_id", "driver_id"):
            if len(value := getattr(header, field)) > MAX_ID_LENGTH or not value.isprintable():
                raise InputError(f"{field} must be at most {MAX_ID_LENGTH} printable characters")
        self._bundle.manifest.sources([view_name(view.name) for view in header.views])
        for view in header.views:
            if view.size_bytes <= 0:
                raise InputError(f"view {view_name(view.name)}: the file is empty, or size_bytes is not set")
        size = sum(view.size_bytes for view in header.views)
        if size > self._max_bytes:
            raise LimitError(f"the upload is past the limit of {self._max_bytes / 1e9:g} GB a trip")
        if size + SPARE_BYTES > shutil.disk_usage(self._folder).free:
            raise LimitError("the server's disk has no room for this upload")

    def _receive(self, header: ingest_pb2.TripHeader, requests: Requests) -> Trip:
        trip_id = uuid.uuid4().hex
        try:
            with building(self._folder / trip_id) as draft:
                views = [_view(each, draft) for each in header.views]
                _write(requests, draft, {view_name(each.name): each.size_bytes for each in header.views})
                duration_s = inspect(views, self._bundle.manifest, uploaded=True)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise LimitError("the server's disk has no room for this upload") from error
            raise
        with self._database.writing() as db:
            # A retry may have finished while this upload was arriving.
            if twin := trips.with_request_id(db, header.request_id):
                shutil.rmtree(self._folder / trip_id)
                return twin
            return trips.add(
                db,
                trip_id,
                views,
                bundle_id=self._bundle.id,
                request_id=header.request_id,
                vehicle_id=header.vehicle_id,
                driver_id=header.driver_id,
                duration_s=duration_s,
            )


def _view(message: ingest_pb2.View, folder: Path) -> View:
    name, crop = view_name(message.name), message.crop
    return View(
        folder / name,
        name,
        Crop(crop.left, crop.top, crop.right, crop.bottom) if message.HasField("crop") else WHOLE,
        message.stream if message.HasField("stream") else None,
    )


def _write(requests: Requests, folder: Path, sizes: Mapping[str, int]) -> None:
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in sizes}
        for request in requests:
            if not request.HasField("chunk"):
                raise InputError("only chunks may follow the header")
            if (name := view_name(request.chunk.view)) not in files:
                raise InputError(f"unknown view {name}: the header has {', '.join(files)}")
            if files[name].tell() + len(request.chunk.data) > sizes[name]:
                raise InputError(f"view {name}: more bytes came than the {sizes[name]} in the header")
            files[name].write(request.chunk.data)
        for name, file in files.items():
            if file.tell() < sizes[name]:
                raise InputError(f"view {name}: the upload ended after {file.tell()} of {sizes[name]} bytes")
