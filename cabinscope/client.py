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
from cabinscope.uploading import OnProgress, requests, speed_chunks, view_message
from cabinscope.videos import Videos, as_views
from cabinscope_core.api.cameras import camera_message, status_from
from cabinscope_core.api.filters import filter_message
from cabinscope_core.api.segments import (
    segment_from,
    span_message,
    unobserved_from,
    unusable_view_from,
    verdict_message,
)
from cabinscope_core.api.times import duration
from cabinscope_core.api.trips import receipt_from, trip_from
from cabinscope_core.cameras import Camera, CameraStatus
from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.results import (
    EventKind,
    Receipt,
    Result,
    SegmentEvent,
    SegmentFilter,
    Span,
    Status,
    Trip,
    TripSegment,
    Verdict,
)
from cabinscope_core.settings import Settings
from cabinscope_core.speed_files import Speeds, as_samples
from cabinscope_core.speeds import check_within
from cabinscope_protos.v1 import (
    cameras_pb2,
    cameras_pb2_grpc,
    ingest_pb2,
    ingest_pb2_grpc,
    localization_pb2_grpc,
    privacy_pb2,
    privacy_pb2_grpc,
    resources_pb2,
    reviews_pb2,
    reviews_pb2_grpc,
)
from cabinscope_protos.v1 import localization_pb2 as pb

CALL_TIMEOUT_S = 30
POLL_S = 0.1
EVERYTHING = SegmentFilter()

T = TypeVar("T")
Page = TypeVar("Page", pb.ListTripsResponse, pb.ListSegmentsResponse)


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
        self._reviews = reviews_pb2_grpc.ReviewServiceStub(self._localization.channel)
        self._privacy = privacy_pb2_grpc.PrivacyServiceStub(self._ingest.channel)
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

    def submit(self, videos: Videos, *, vehicle_id: str = "", driver_id: str = "", speeds: Speeds = ()) -> Result:
        """Upload one trip and wait for its result."""
        return self.wait(self.upload(videos, vehicle_id=vehicle_id, driver_id=driver_id, speeds=speeds).trip_id)

    def upload(
        self,
        videos: Videos,
        *,
        vehicle_id: str = "",
        driver_id: str = "",
        request_id: str = "",
        speeds: Speeds = (),
        on_progress: OnProgress | None = None,
    ) -> Trip:
        """Upload one trip. Uploads with the same `request_id` give one trip. Progress is in bytes."""
        views, samples = as_views(videos), as_samples(speeds)
        header = ingest_pb2.TripHeader(
            request_id=request_id or uuid.uuid4().hex,
            vehicle_id=vehicle_id,
            driver_id=driver_id,
            views=map(view_message, views),
        )

        def send() -> Trip:
            with self._ingest.errors():
                parts = requests(header, views, samples, on_progress)
                return trip_from(self._uploads.UploadTrip(parts, metadata=self._ingest.metadata).trip)

        return self._patiently(send) if self._has_cluster else send()

    def add_speeds(self, trip_id: str, speeds: Speeds) -> None:
        """Give a trip speed samples after its upload, or while it is live."""
        samples, trip = as_samples(speeds), self.trip(trip_id)
        check_within(samples, 0 if trip.live else trip.duration_s)
        with self._ingest.errors():
            for chunk in speed_chunks(samples):
                request = ingest_pb2.AddSpeedSamplesRequest(trip_id=trip_id, samples=chunk)
                self._uploads.AddSpeedSamples(request, **self._call)

    def erase(self, *, driver_id: str = "", vehicle_id: str = "", trip_id: str = "") -> Receipt:
        """Remove a driver's trips, a vehicle's, or one trip, for good."""
        named = {"driver_id": driver_id, "vehicle_id": vehicle_id, "trip_id": trip_id}
        if len(subject := {name: value for name, value in named.items() if value}) != 1:
            raise InputError("name one driver, vehicle or trip to erase")
        with self._ingest.errors():
            return receipt_from(
                self._privacy.Erase(privacy_pb2.EraseRequest(**subject), metadata=self._ingest.metadata)
            )

    def add_cameras(self, vehicle_id: str, cameras: Sequence[Camera], *, driver_id: str = "") -> Trip:
        """Add live cameras, or replace those with the same names. Gives the vehicle's open trip."""
        request = cameras_pb2.AddCamerasRequest(
            vehicle_id=vehicle_id, driver_id=driver_id, cameras=map(camera_message, cameras)
        )
        with self._ingest.errors():
            return trip_from(self._cameras.AddCameras(request, **self._call).trip)

    def cameras(self, vehicle_id: str = "") -> list[CameraStatus]:
        with self._ingest.errors():
            reply = self._cameras.ListCameras(cameras_pb2.ListCamerasRequest(vehicle_id=vehicle_id), **self._call)
        return [status_from(each) for each in reply.cameras]

    def remove_cameras(self, vehicle_id: str, views: Sequence[str] = ()) -> Trip:
        """Remove the named cameras, or all. Gives the trip that this closes, for `wait`."""
        request = cameras_pb2.RemoveCamerasRequest(vehicle_id=vehicle_id, views=views)
        with self._ingest.errors():
            return trip_from(self._cameras.RemoveCameras(request, **self._call).closed_trip)

    def trip(self, trip_id: str) -> Trip:
        with self._localization.errors():
            return trip_from(self._queries.GetTrip(pb.GetTripRequest(trip_id=trip_id), **self._call).trip)

    def result(self, trip_id: str, *, so_far: bool = False) -> Result:
        """Raises `NoResultError` if the trip has failed, or is unfinished and `so_far` is not set."""
        with self._localization.errors():
            reply = self._queries.GetTripResult(pb.GetTripResultRequest(trip_id=trip_id, so_far=so_far), **self._call)
        segments = [segment_from(each).segment for each in reply.segments]
        trip = trip_from(reply.trip)
        duration_s = trip.processed_s if trip.status is Status.PROCESSING else trip.duration_s
        unobserved, unusable = map(unobserved_from, reply.unobserved), map(unusable_view_from, reply.unusable_views)
        return Result.of(duration_s, segments, unobserved, unusable)

    def wait(self, trip_id: str, *, on_progress: OnProgress | None = None) -> Result:
        """The result of a trip, once it has one. Progress is in seconds of video."""
        while True:
            trip = self._patiently(partial(self.trip, trip_id))
            if on_progress:
                on_progress(trip.processed_s, trip.duration_s)
            if trip.status is not Status.PROCESSING:
                return self._patiently(partial(self.result, trip_id))
            time.sleep(POLL_S)

    def trips(self, wanted: SegmentFilter = EVERYTHING, *, page_size: int = 1000) -> Iterator[Trip]:
        """Every trip that matches, newest first."""
        request = pb.ListTripsRequest(filter=filter_message(wanted), page_size=page_size)
        return (trip_from(each) for page in self._pages(self._queries.ListTrips, request) for each in page.trips)

    def segments(self, wanted: SegmentFilter = EVERYTHING, *, page_size: int = 1000) -> Iterator[TripSegment]:
        """Every stored segment that matches, in the order in which they ended."""
        request = pb.ListSegmentsRequest(filter=filter_message(wanted), page_size=page_size)
        return (
            segment_from(each) for page in self._pages(self._queries.ListSegments, request) for each in page.segments
        )

    def watch(
        self, wanted: SegmentFilter = EVERYTHING, *, cursor: str = "", from_start: bool = False, reviews: bool = False
    ) -> Iterator[SegmentEvent]:
        """Events from this call on, or after `cursor`, without end. Each comes once, across reconnects."""
        request = pb.WatchSegmentsRequest(
            filter=filter_message(wanted), cursor=cursor, from_start=from_start, reviews=reviews
        )
        return self._follow(request, self._open_watch(request))

    def review(
        self,
        segment_id: str,
        verdict: Verdict | str,
        *,
        label: str = "",
        start_s: float | None = None,
        end_s: float | None = None,
        reviewer: str = "",
    ) -> TripSegment:
        """Give a verdict. A segment that is confirmed can be corrected as well."""
        start, end = (None if each is None else duration(each) for each in (start_s, end_s))
        correction = resources_pb2.Span(label=label, start_offset=start, end_offset=end)
        request = reviews_pb2.ReviewSegmentRequest(
            segment_id=segment_id, verdict=verdict_message(verdict), correction=correction, reviewer=reviewer
        )
        with self._localization.errors():
            return segment_from(self._reviews.ReviewSegment(request, **self._call).segment)

    def add_segment(
        self, trip_id: str, label: str, start_s: float, end_s: float, *, track: str = "", reviewer: str = ""
    ) -> TripSegment:
        """Add a confirmed segment that the model missed."""
        span = span_message(Span(label, start_s, end_s))
        request = reviews_pb2.AddSegmentRequest(trip_id=trip_id, track=track, span=span, reviewer=reviewer)
        with self._localization.errors():
            return segment_from(self._reviews.AddSegment(request, **self._call).segment)

    def mark_normal(
        self, trip_id: str, start_s: float, end_s: float, *, track: str = "", reviewer: str = "", remove: bool = False
    ) -> None:
        """Record that a span shows normal driving, or take that back."""
        request = reviews_pb2.MarkNormalRequest(
            trip_id=trip_id,
            track=track,
            start_offset=duration(start_s),
            end_offset=duration(end_s),
            reviewer=reviewer,
            remove=remove,
        )
        with self._localization.errors():
            self._reviews.MarkNormal(request, **self._call)

    def _pages(
        self, call: Callable[..., Page], request: pb.ListTripsRequest | pb.ListSegmentsRequest
    ) -> Iterator[Page]:
        while True:
            with self._localization.errors():
                page = call(request, **self._call)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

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
                    yield SegmentEvent(**vars(segment_from(response.segment)), kind=kind, cursor=response.cursor)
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
