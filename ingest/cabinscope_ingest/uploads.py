"""The gRPC service that takes uploads. A trip is acknowledged only once its video is safely on disk."""

import errno
import shutil
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import grpc

from cabinscope_core import api
from cabinscope_core.bundle import Bundle
from cabinscope_core.database import Database, trips
from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.files import building, remove_abandoned_drafts
from cabinscope_core.results import Trip
from cabinscope_core.rpc import errors_as_status
from cabinscope_core.views import View, check_file_count, view_name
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
        remove_abandoned_drafts(folder)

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
            check_id(field, getattr(header, field))
        self._bundle.manifest.sources([view_name(view.name) for view in header.views])
        for view in header.views:
            check_file_count(view_name(view.name), len(view.file_sizes))
            if min(view.file_sizes, default=0) <= 0:
                raise InputError(f"view {view_name(view.name)}: a file is empty, or file_sizes is not set")
        size = sum(sum(view.file_sizes) for view in header.views)
        if size > self._max_bytes:
            raise LimitError(f"the upload is past the limit of {self._max_bytes / 1e9:g} GB a trip")
        if size + SPARE_BYTES > shutil.disk_usage(self._folder).free:
            raise LimitError("the server's disk has no room for this upload")

    def _receive(self, header: ingest_pb2.TripHeader, requests: Requests) -> Trip:
        trip_id = uuid.uuid4().hex
        try:
            with building(self._folder / trip_id) as draft:
                views = [_view(each, draft) for each in header.views]
                _write(
                    requests,
                    {view.name: _Files(view, each.file_sizes) for view, each in zip(views, header.views, strict=True)},
                )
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


def check_id(field: str, value: str) -> None:
    if len(value) > MAX_ID_LENGTH or not value.isprintable():
        raise InputError(f"{field} must be at most {MAX_ID_LENGTH} printable characters")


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
