"""The gRPC service that serves trips and segments from the database."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from cabinscope_core import api
from cabinscope_core.access import Access
from cabinscope_core.database import Database, findings, trips
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import InputError, LimitError, NoResultError, UnavailableError
from cabinscope_core.results import SegmentEvent, SegmentFilter, Status
from cabinscope_core.rpc import MAX_CALLS, check_id
from cabinscope_protos.v1 import localization_pb2 as pb
from cabinscope_protos.v1 import localization_pb2_grpc

DEFAULT_PAGE, MAX_PAGE = 100, 1000
MAX_LABELS = 1000
MAX_WATCHERS = MAX_CALLS - 56
"""Watchers stay for good, so they must leave room for other calls."""
LOOK_EVERY_S = 0.5
"""How soon a watcher sees what another replica stored."""


class Queries(localization_pb2_grpc.LocalizationServiceServicer):
    def __init__(self, access: Access, database: Database, stopping: threading.Event) -> None:
        self._access, self._database, self._stopping = access, database, stopping
        self._news: dict[str, threading.Event] = {}
        self._watchers: Counter[str] = Counter()
        self._counting = threading.Lock()

    def wake_watchers(self, tenant: str) -> None:
        if news := self._news.pop(tenant, None):
            news.set()

    def GetTrip(self, request: pb.GetTripRequest, context: grpc.ServicerContext) -> pb.GetTripResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            check_id("trip_id", request.trip_id)
            return pb.GetTripResponse(trip=api.trip_message(trips.get(db, tenant, request.trip_id)))

    def GetTripResult(
        self, request: pb.GetTripResultRequest, context: grpc.ServicerContext
    ) -> pb.GetTripResultResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            check_id("trip_id", request.trip_id)
            trip = trips.get(db, tenant, request.trip_id)
            if trip.status is Status.FAILED or (trip.status is Status.PROCESSING and not request.so_far):
                raise NoResultError(trip.error or f"trip {trip.trip_id} is still being processed")
            ended = findings.events_after(db, tenant, 0, SegmentFilter(trip.trip_id), limit=None, only_ended=True)
            return pb.GetTripResultResponse(
                trip=api.trip_message(trip),
                segments=map(api.segment_message, sorted(ended, key=lambda each: each.segment.start_s)),
                unobserved=map(api.unobserved_message, findings.unobserved_in(db, trip.trip_id)),
            )

    def ListSegments(self, request: pb.ListSegmentsRequest, context: grpc.ServicerContext) -> pb.ListSegmentsResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            if request.page_size < 0:
                raise InputError("page_size cannot be negative")
            size = min(request.page_size or DEFAULT_PAGE, MAX_PAGE)
            position = findings.position_of(db, tenant, request.page_token) if request.page_token else 0
            page = findings.events_after(db, tenant, position, _filter(request.filter), limit=size + 1, only_ended=True)
            return pb.ListSegmentsResponse(
                segments=map(api.segment_message, page[:size]),
                next_page_token=page[size - 1].cursor if len(page) > size else "",
            )

    def WatchSegments(
        self, request: pb.WatchSegmentsRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.WatchSegmentsResponse]:
        with self._access.call(context, Scope.READ) as tenant, self._watching(tenant):
            wanted = _filter(request.filter)
            with self._database.reading() as db:
                position = 0 if request.from_start else findings.last_position(db, tenant)
                position = findings.position_of(db, tenant, request.cursor) if request.cursor else position
            yield pb.WatchSegmentsResponse(cursor=findings.cursor_at(tenant, position))
            while context.is_active():
                if self._stopping.is_set():
                    raise UnavailableError("the server is stopping; resume from the last cursor")
                news = self._news.setdefault(tenant, threading.Event())  # Before the query, so that none is missed.
                self._access.tenant(context, Scope.READ)  # The token may have been revoked.
                page, position = self._next_page(tenant, position, wanted)
                for event in page:
                    kind = pb.EventKind.Value(f"EVENT_KIND_{event.kind.name}")
                    yield pb.WatchSegmentsResponse(cursor=event.cursor, kind=kind, segment=api.segment_message(event))
                if len(page) < MAX_PAGE:
                    news.wait(LOOK_EVERY_S)

    def _next_page(self, tenant: str, position: int, wanted: SegmentFilter) -> tuple[list[SegmentEvent], int]:
        """Also gives where to go on from, which is past whatever the filter left out."""
        with self._database.reading() as db:
            if (newest := findings.last_position(db, tenant)) == position:
                return [], position
            page = findings.events_after(db, tenant, position, wanted, limit=MAX_PAGE)
            reached = findings.position_of(db, tenant, page[-1].cursor) if page else position
        return page, reached if len(page) == MAX_PAGE else max(reached, newest)

    @contextmanager
    def _watching(self, tenant: str) -> Iterator[None]:
        with self._counting:
            if self._watchers.total() >= MAX_WATCHERS or self._watchers[tenant] >= MAX_WATCHERS // 2:
                raise LimitError(f"a server takes {MAX_WATCHERS} watchers, and half of that from one tenant")
            self._watchers[tenant] += 1
        try:
            yield
        finally:
            with self._counting:
                self._watchers[tenant] -= 1


def _filter(message: pb.SegmentFilter) -> SegmentFilter:
    if len(message.labels) > MAX_LABELS:
        raise LimitError(f"a filter may name at most {MAX_LABELS} labels")
    for text in (message.trip_id, message.vehicle_id, message.driver_id, message.track, *message.labels):
        check_id("each text of a filter", text)
    try:
        return api.filter_from(message)
    except ValueError as error:
        raise InputError(f"the filter has a bad time: {error}") from error
