"""A typed client for a running cluster. It needs gRPC, and none of the model or video libraries."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from cabinscope.cluster.addresses import Addresses, note
from cabinscope.connection import Connection
from cabinscope.videos import Videos, as_views
from cabinscope_core import api
from cabinscope_core.cameras import Camera, CameraStatus
from cabinscope_core.errors import UnavailableError
from cabinscope_core.results import EventKind, Result, SegmentEvent, SegmentFilter, Status, Trip, TripSegment
from cabinscope_core.settings import Settings
from cabinscope_core.views import View, size_of
from cabinscope_protos.v1 import cameras_pb2, cameras_pb2_grpc, ingest_pb2, ingest_pb2_grpc, localization_pb2_grpc
from cabinscope_protos.v1 import localization_pb2 as pb

CHUNK_BYTES = 1 << 20
CALL_TIMEOUT_S = 30
POLL_S = 0.1
EVERYTHING = SegmentFilter()

T = TypeVar("T")
OnProgress = Callable[[float, float], None]
"""Gets how much is done, and the total."""


class Client:
    """Addresses are `HOST:PORT`. By default they are those of the cluster that `cabinscope up` runs here."""

    def __init__(
        self,
        ingest: str | None = None,
        localization: str | None = None,
        *,
        token: str | None = None,
        tls_ca: str | Path | None = None,
        patience_s: float = 60,
        settings: Settings | None = None,
    ) -> None:
        """What is not given comes from `settings`, by default the environment's.

        `upload`, `wait` and a watch that has begun ride out an outage of up to `patience_s`.
        """
        settings = settings or Settings.from_environment()
        local, ca = Addresses.find(settings), tls_ca or settings.tls_ca
        self._ingest, self._localization = (
            Connection(address, token or settings.token, Path(ca) if ca else None, settings.allow_plaintext)
            for address in (ingest or local.ingest, localization or local.localization)
        )
        self._uploads = ingest_pb2_grpc.IngestServiceStub(self._ingest.channel)
        self._cameras = cameras_pb2_grpc.CameraServiceStub(self._ingest.channel)
        self._queries = localization_pb2_grpc.LocalizationServiceStub(self._localization.channel)
        self._call: dict[str, Any] = {"timeout": CALL_TIMEOUT_S, "metadata": self._ingest.metadata}
        self._patience_s = patience_s
        self._has_cluster = bool(ingest) or note(settings).exists()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._ingest.channel.close()
        self._localization.channel.close()

    def submit(self, videos: Videos, *, vehicle_id: str = "", driver_id: str = "") -> Result:
        """Upload one trip and wait for its result."""
        return self.wait(self.upload(videos, vehicle_id=vehicle_id, driver_id=driver_id).trip_id)

    def upload(
        self,
        videos: Videos,
        *,
        vehicle_id: str = "",
        driver_id: str = "",
        request_id: str = "",
        on_progress: OnProgress | None = None,
    ) -> Trip:
        """Upload one trip. Uploads with the same `request_id` give one trip. Progress is in bytes."""
        views = as_views(videos)
        header = ingest_pb2.TripHeader(
            request_id=request_id or uuid.uuid4().hex,
            vehicle_id=vehicle_id,
            driver_id=driver_id,
            views=map(_view_message, views),
        )

        def send() -> Trip:
            with self._ingest.errors():
                requests = _requests(header, views, on_progress)
                return api.trip_from(self._uploads.UploadTrip(requests, metadata=self._ingest.metadata).trip)

        return self._patiently(send) if self._has_cluster else send()

    def add_cameras(self, vehicle_id: str, cameras: Sequence[Camera], *, driver_id: str = "") -> Trip:
        """Add live cameras, or replace those with the same names. Gives the vehicle's open trip."""
        request = cameras_pb2.AddCamerasRequest(
            vehicle_id=vehicle_id, driver_id=driver_id, cameras=map(api.camera_message, cameras)
        )
        with self._ingest.errors():
            return api.trip_from(self._cameras.AddCameras(request, **self._call).trip)

    def cameras(self, vehicle_id: str = "") -> list[CameraStatus]:
        with self._ingest.errors():
            reply = self._cameras.ListCameras(cameras_pb2.ListCamerasRequest(vehicle_id=vehicle_id), **self._call)
        return [api.status_from(each) for each in reply.cameras]

    def remove_cameras(self, vehicle_id: str, views: Sequence[str] = ()) -> Trip:
        """Remove the named cameras, or all. Gives the trip that this closes, for `wait`."""
        request = cameras_pb2.RemoveCamerasRequest(vehicle_id=vehicle_id, views=views)
        with self._ingest.errors():
            return api.trip_from(self._cameras.RemoveCameras(request, **self._call).closed_trip)

    def trip(self, trip_id: str) -> Trip:
        with self._localization.errors():
            return api.trip_from(self._queries.GetTrip(pb.GetTripRequest(trip_id=trip_id), **self._call).trip)

    def result(self, trip_id: str, *, so_far: bool = False) -> Result:
        """Raises `NoResultError` if the trip has failed, or is unfinished and `so_far` is not set."""
        with self._localization.errors():
            reply = self._queries.GetTripResult(pb.GetTripResultRequest(trip_id=trip_id, so_far=so_far), **self._call)
        segments = [api.segment_from(each).segment for each in reply.segments]
        trip = api.trip_from(reply.trip)
        duration_s = trip.processed_s if trip.status is Status.PROCESSING else trip.duration_s
        return Result.of(duration_s, segments, map(api.unobserved_from, reply.unobserved))

    def wait(self, trip_id: str, *, on_progress: OnProgress | None = None) -> Result:
        """The result of a trip, once it has one. Progress is in seconds of video."""
        while True:
            trip = self._patiently(partial(self.trip, trip_id))
            if on_progress:
                on_progress(trip.processed_s, trip.duration_s)
            if trip.status is not Status.PROCESSING:
                return self._patiently(partial(self.result, trip_id))
            time.sleep(POLL_S)

    def segments(self, wanted: SegmentFilter = EVERYTHING, *, page_size: int = 1000) -> Iterator[TripSegment]:
        """Every stored segment that matches, in the order in which they ended."""
        request = pb.ListSegmentsRequest(filter=api.filter_message(wanted), page_size=page_size)
        while True:
            with self._localization.errors():
                page = self._queries.ListSegments(request, **self._call)
            yield from map(api.segment_from, page.segments)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def watch(
        self, wanted: SegmentFilter = EVERYTHING, *, cursor: str = "", from_start: bool = False
    ) -> Iterator[SegmentEvent]:
        """Events from this call on, or after `cursor`, without end. Each comes once, across reconnects."""
        request = pb.WatchSegmentsRequest(filter=api.filter_message(wanted), cursor=cursor, from_start=from_start)
        return self._follow(request, self._open_watch(request))

    def _open_watch(self, request: pb.WatchSegmentsRequest) -> Iterator[pb.WatchSegmentsResponse]:
        with self._localization.errors():
            responses = self._queries.WatchSegments(request, metadata=self._localization.metadata)
            request.cursor = next(responses).cursor
        return responses

    def _follow(
        self, request: pb.WatchSegmentsRequest, responses: Iterator[pb.WatchSegmentsResponse]
    ) -> Iterator[SegmentEvent]:
        while True:
            with suppress(UnavailableError), self._localization.errors():
                for response in responses:
                    request.cursor = response.cursor
                    kind = EventKind[pb.EventKind.Name(response.kind).removeprefix("EVENT_KIND_")]
                    yield SegmentEvent(**vars(api.segment_from(response.segment)), kind=kind, cursor=response.cursor)
            responses = self._patiently(partial(self._open_watch, request))

    def _patiently(self, call: Callable[[], T]) -> T:
        """Patience runs from the first failure, since an upload may itself take longer than that."""
        deadline = None
        while True:
            try:
                return call()
            except UnavailableError:
                deadline = deadline or time.monotonic() + self._patience_s
                if time.monotonic() > deadline:
                    raise
            time.sleep(POLL_S)


def _view_message(view: View) -> ingest_pb2.View:
    sizes = [size_of(path) for path in view.paths]
    for path in view.paths:
        path.open("rb").close()  # gRPC would hide an error that came while it was sending.
    return ingest_pb2.View(name=view.name, file_sizes=sizes, placement=api.placement_message(view), stream=view.stream)


def _requests(
    header: ingest_pb2.TripHeader, views: Sequence[View], on_progress: OnProgress | None
) -> Iterator[ingest_pb2.UploadTripRequest]:
    yield ingest_pb2.UploadTripRequest(header=header)
    sent, total = 0, sum(sum(view.file_sizes) for view in header.views)
    for name, path in ((view.name, path) for view in views for path in view.paths):
        with path.open("rb") as file:
            while data := file.read(CHUNK_BYTES):
                yield ingest_pb2.UploadTripRequest(chunk=ingest_pb2.VideoChunk(view=name, data=data))
                sent += len(data)
                if on_progress:
                    on_progress(sent, total)
