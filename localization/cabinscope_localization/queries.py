"""The gRPC service that serves trips and segments from the database."""

from collections.abc import Iterator

import grpc

from cabinscope_core.access import Access
from cabinscope_core.api.filters import filter_from
from cabinscope_core.api.segments import segment_message, unobserved_message, unusable_view_message
from cabinscope_core.api.times import seconds
from cabinscope_core.api.trips import trip_message
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, events, segments, trip_lists, trips, unobserved, unusable_views
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import InputError, NoResultError
from cabinscope_core.results import Status
from cabinscope_core.rpc import check_id
from cabinscope_localization.timelines import timeline
from cabinscope_localization.watching import Watchers
from cabinscope_protos.v1 import localization_pb2 as pb
from cabinscope_protos.v1 import localization_pb2_grpc

DEFAULT_PAGE, MAX_PAGE = 100, 1000


class Queries(localization_pb2_grpc.LocalizationServiceServicer):
    def __init__(self, access: Access, database: Database, bundles: BundleStore, watchers: Watchers) -> None:
        self._access, self._database, self._bundles, self._watchers = access, database, bundles, watchers

    def GetTrip(self, request: pb.GetTripRequest, context: grpc.ServicerContext) -> pb.GetTripResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            check_id("trip_id", request.trip_id)
            return pb.GetTripResponse(trip=trip_message(trips.get(db, tenant, request.trip_id)))

    def GetTripResult(
        self, request: pb.GetTripResultRequest, context: grpc.ServicerContext
    ) -> pb.GetTripResultResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            check_id("trip_id", request.trip_id)
            trip = trips.get(db, tenant, request.trip_id)
            if trip.status is Status.FAILED or (trip.status is Status.PROCESSING and not request.so_far):
                raise NoResultError(trip.error or f"trip {trip.trip_id} is still being processed")
            return pb.GetTripResultResponse(
                trip=trip_message(trip),
                segments=map(segment_message, segments.of_trip(db, trip.trip_id)),
                unobserved=map(unobserved_message, unobserved.of_trip(db, trip.trip_id)),
                unusable_views=map(unusable_view_message, unusable_views.of_trip(db, trip.trip_id)),
            )

    def GetTimeline(self, request: pb.GetTimelineRequest, context: grpc.ServicerContext) -> pb.GetTimelineResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            check_id("trip_id", request.trip_id)
            trip = trips.get(db, tenant, request.trip_id)
            start_s, end_s = seconds(request.start_offset), seconds(request.end_offset) or trip.processed_s
            return timeline(db, trip, self._bundles.get(trip.bundle_id), max(0, start_s), min(end_s, trip.processed_s))

    def ListTrips(self, request: pb.ListTripsRequest, context: grpc.ServicerContext) -> pb.ListTripsResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            wanted, size = filter_from(request.filter), _page_size(request.page_size)
            page, token = trip_lists.page(db, tenant, wanted, request.page_token, size)
            counts = segments.unreviewed_counts(db, tenant, [trip.trip_id for trip in page])
            return pb.ListTripsResponse(trips=map(trip_message, page), next_page_token=token, unreviewed_counts=counts)

    def ListSegments(self, request: pb.ListSegmentsRequest, context: grpc.ServicerContext) -> pb.ListSegmentsResponse:
        with self._access.call(context, Scope.READ) as tenant, self._database.reading() as db:
            wanted, size = filter_from(request.filter), _page_size(request.page_size)
            past = events.position_of(db, tenant, request.page_token) if request.page_token else None
            page = segments.page(db, tenant, wanted, past, size + 1, newest_first=request.newest_first)
            return pb.ListSegmentsResponse(
                segments=(segment_message(segment) for _, segment in page[:size]),
                next_page_token=events.cursor_at(tenant, page[size - 1][0]) if len(page) > size else "",
            )

    def WatchSegments(
        self, request: pb.WatchSegmentsRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.WatchSegmentsResponse]:
        with self._access.call(context, Scope.READ) as tenant, self._watchers.place_for(tenant):
            wanted = filter_from(request.filter)
            with self._database.reading() as db:
                position = 0 if request.from_start else events.last_position(db, tenant)
                position = events.position_of(db, tenant, request.cursor) if request.cursor else position
            yield pb.WatchSegmentsResponse(cursor=events.cursor_at(tenant, position))
            for page in self._watchers.pages(tenant, position, wanted, request.reviews):
                if not context.is_active():
                    return
                self._access.grant(context, Scope.READ)  # The token may have been revoked.
                for event in page:
                    kind = pb.EventKind.Value(f"EVENT_KIND_{event.kind.name}")
                    yield pb.WatchSegmentsResponse(cursor=event.cursor, kind=kind, segment=segment_message(event))


def _page_size(asked: int) -> int:
    if asked < 0:
        raise InputError("page_size cannot be negative")
    return min(asked or DEFAULT_PAGE, MAX_PAGE)
