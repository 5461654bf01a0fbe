"""The gRPC service that serves trips and segments from the database."""

import threading
from collections.abc import Iterator

import grpc

from cabinscope_core import api
from cabinscope_core.database import Database, findings, trips
from cabinscope_core.errors import InputError, LimitError, NoResultError, UnavailableError
from cabinscope_core.results import SegmentFilter, Status
from cabinscope_core.rpc import MAX_CALLS, errors_as_status
from cabinscope_protos.v1 import localization_pb2 as pb
from cabinscope_protos.v1 import localization_pb2_grpc

DEFAULT_PAGE, MAX_PAGE = 100, 1000
MAX_LABELS = 1000
MAX_WATCHERS = MAX_CALLS - 56
"""Watchers stay for good, so they must leave room for other calls."""
LOOK_EVERY_S = 0.5
"""How soon a watcher sees what another replica stored."""


class Queries(localization_pb2_grpc.LocalizationServiceServicer):
    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._stopping = database, stopping
        self._news = threading.Event()
        self._watchers = threading.Semaphore(MAX_WATCHERS)

    def wake_watchers(self) -> None:
        news, self._news = self._news, threading.Event()
        news.set()

    def GetTrip(self, request: pb.GetTripRequest, context: grpc.ServicerContext) -> pb.GetTripResponse:
        with errors_as_status(context), self._database.reading() as db:
            return pb.GetTripResponse(trip=api.trip_message(trips.get(db, request.trip_id)))

    def GetTripResult(
        self, request: pb.GetTripResultRequest, context: grpc.ServicerContext
    ) -> pb.GetTripResultResponse:
        with errors_as_status(context), self._database.reading() as db:
            trip = trips.get(db, request.trip_id)
            if trip.status is Status.FAILED or (trip.status is Status.PROCESSING and not request.so_far):
                raise NoResultError(trip.error or f"trip {trip.trip_id} is still being processed")
            ended = findings.events_after(db, 0, SegmentFilter(trip.trip_id), limit=None, only_ended=True)
            return pb.GetTripResultResponse(
                trip=api.trip_message(trip),
                segments=map(api.segment_message, sorted(ended, key=lambda each: each.segment.start_s)),
                unobserved=map(api.unobserved_message, findings.unobserved_in(db, trip.trip_id)),
            )

    def ListSegments(self, request: pb.ListSegmentsRequest, context: grpc.ServicerContext) -> pb.ListSegmentsResponse:
        with errors_as_status(context), self._database.reading() as db:
            if request.page_size < 0:
                raise InputError("page_size cannot be negative")
            size = min(request.page_size or DEFAULT_PAGE, MAX_PAGE)
            position = _position(request.page_token or "0", "page_token", findings.last_position(db))
            page = findings.events_after(db, position, _filter(request.filter), limit=size + 1, only_ended=True)
            return pb.ListSegmentsResponse(
                segments=map(api.segment_message, page[:size]),
                next_page_token=page[size - 1].cursor if len(page) > size else "",
            )

    def WatchSegments(
        self, request: pb.WatchSegmentsRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.WatchSegmentsResponse]:
        with errors_as_status(context):
            wanted = _filter(request.filter)
            with self._database.reading() as db:
                position = findings.last_position(db)
            if request.cursor or request.from_start:
                position = _position(request.cursor or "0", "cursor", position)
            if not self._watchers.acquire(blocking=False):
                raise LimitError(f"this server already has its limit of {MAX_WATCHERS} watchers")
            try:
                yield pb.WatchSegmentsResponse(cursor=str(position))
                yield from self._follow(position, wanted, context)
            finally:
                self._watchers.release()

    def _follow(
        self, position: int, wanted: SegmentFilter, context: grpc.ServicerContext
    ) -> Iterator[pb.WatchSegmentsResponse]:
        while context.is_active():
            if self._stopping.is_set():
                raise UnavailableError("the server is stopping; resume from the last cursor")
            news = self._news  # Taken before the query, so that no wake-up falls between the two.
            with self._database.reading() as db:
                newest = findings.last_position(db)
                page = findings.events_after(db, position, wanted, limit=MAX_PAGE)
            for event in page:
                position = int(event.cursor)
                kind = pb.EventKind.Value(f"EVENT_KIND_{event.kind.name}")
                yield pb.WatchSegmentsResponse(cursor=event.cursor, kind=kind, segment=api.segment_message(event))
            if len(page) < MAX_PAGE:
                position = max(position, newest)  # Do not read again what the filter passed over.
                news.wait(LOOK_EVERY_S)


def _filter(message: pb.SegmentFilter) -> SegmentFilter:
    if len(message.labels) > MAX_LABELS:
        raise LimitError(f"a filter may name at most {MAX_LABELS} labels")
    try:
        return api.filter_from(message)
    except ValueError as error:
        raise InputError(f"the filter has a bad time: {error}") from error


def _position(token: str, field: str, newest: int) -> int:
    if not (token.isascii() and token.isdigit() and len(token) < 20 and int(token) <= newest):
        raise InputError(f"the {field} {token[:40]!r} did not come from this cluster")
    return int(token)
