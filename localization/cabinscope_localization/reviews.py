"""The gRPC service that takes verdicts. Each changes its segment, and is kept as an event."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import grpc
import sqlalchemy as sa

from cabinscope_core.access import Access
from cabinscope_core.api.segments import segment_message, span_from, verdict_from
from cabinscope_core.api.times import seconds
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, events, normal_spans, segments, speeds, trips
from cabinscope_core.database.segments import Key
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import BACKGROUND_LABELS
from cabinscope_core.results import EventKind, Review, Segment, Span, Trip, Verdict
from cabinscope_core.rpc import check_id
from cabinscope_core.tables import snake_case
from cabinscope_protos.v1 import resources_pb2, reviews_pb2_grpc
from cabinscope_protos.v1 import reviews_pb2 as pb

FIRST_ADDED = 1_000_000_000
"""Added segments are numbered from here, clear of those that a localizer may yet find."""
SHORTEST_S = 0.1


class Reviews(reviews_pb2_grpc.ReviewServiceServicer):
    def __init__(self, access: Access, database: Database, bundles: BundleStore) -> None:
        self._access, self._database, self._bundles = access, database, bundles

    def ReviewSegment(
        self, request: pb.ReviewSegmentRequest, context: grpc.ServicerContext
    ) -> pb.ReviewSegmentResponse:
        with self._reviewing(context, request.reviewer) as (db, tenant, review):
            check_id("segment_id", request.segment_id)
            key, verdict = Key.of(request.segment_id), verdict_from(request.verdict)
            segment = segments.get(db, tenant, key).segment
            span, original = segment.span, segment.review.original if segment.review else segment.span
            if request.correction.ByteSize():
                if verdict is not Verdict.CONFIRMED:
                    raise InputError("a segment can be corrected only as it is confirmed")
                span = self._activity(
                    trips.get(db, tenant, key.trip_id), key.track, _corrected(span, request.correction)
                )
            elif verdict is not Verdict.CONFIRMED:  # What is dismissed is what the model said.
                span = original or span
            if verdict is Verdict.UNREVIEWED and not original:
                raise InputError("a reviewer added this segment: dismiss it instead")
            judged = None if verdict is Verdict.UNREVIEWED else replace(review, verdict=verdict, original=original)
            changed = replace(segment, label=span.label, start_s=span.start_s, end_s=span.end_s, review=judged)
            # A top speed outlives the samples that it came from.
            changed = changed if span[1:] == segment.span[1:] else speeds.on(db, key.trip_id, changed)
            return pb.ReviewSegmentResponse(segment=_store(db, tenant, key, changed))

    def AddSegment(self, request: pb.AddSegmentRequest, context: grpc.ServicerContext) -> pb.AddSegmentResponse:
        with self._reviewing(context, request.reviewer) as (db, tenant, review):
            trip, track = self._track(db, tenant, request.trip_id, request.track)
            span = self._activity(trip, track, span_from(request.span))
            stored = {Key.of(each.segment_id): each.segment for each in segments.of_trip(db, trip.trip_id)}
            added = {key: each for key, each in stored.items() if key.track == track and key.number >= FIRST_ADDED}
            new = Key(trip.trip_id, track, FIRST_ADDED + len(added))
            key = next((key for key, each in added.items() if each.span == span), new)
            segment = speeds.on(db, trip.trip_id, Segment(track, *span, 1.0, trip.views, trip.bundle_id, review=review))
            if key == new:
                told = [(trip.trip_id, kind, key.number, segment) for kind in (EventKind.STARTED, EventKind.ENDED)]
                events.add(db, tenant, told)
            return pb.AddSegmentResponse(segment=_store(db, tenant, key, segment))

    def MarkNormal(self, request: pb.MarkNormalRequest, context: grpc.ServicerContext) -> pb.MarkNormalResponse:
        with self._reviewing(context, request.reviewer) as (db, tenant, review):
            trip, track = self._track(db, tenant, request.trip_id, request.track)
            span = _within(trip, Span(normal_spans.NORMAL, seconds(request.start_offset), seconds(request.end_offset)))
            if request.remove:
                normal_spans.remove_overlapping(db, trip.trip_id, track, span)
            else:
                normal_spans.add(db, trip.trip_id, track, span, review)
            return pb.MarkNormalResponse()

    @contextmanager
    def _reviewing(self, context: grpc.ServicerContext, given_name: str) -> Iterator[tuple[sa.Connection, str, Review]]:
        """Yields a transaction, the tenant, and a confirmation by the caller."""
        with self._access.call(context, Scope.REVIEW) as tenant:
            check_id("reviewer", given_name)
            grant = self._access.grant(context, Scope.REVIEW)
            reviewer = grant.name or given_name.strip() or grant.token_id or "local"
            with self._database.writing() as db:
                yield db, tenant, Review(Verdict.CONFIRMED, reviewer, grant.token_id, datetime.now(UTC), None)

    def _track(self, db: sa.Connection, tenant: str, trip_id: str, track: str) -> tuple[Trip, str]:
        check_id("trip_id", trip_id)
        trip = trips.get(db, tenant, trip_id)
        names = list(self._bundles.get(trip.bundle_id).tracks)
        if track not in names and (track or len(names) > 1):
            raise InputError(f"the track must be one of {', '.join(names)}")
        return trip, track or names[0]

    def _activity(self, trip: Trip, track: str, span: Span) -> Span:
        its = self._bundles.get(trip.bundle_id).tracks[track]
        check_id("label", span.label)
        if not 0 < len(label := span.label if span.label in its.labels else snake_case(span.label)) <= 100:
            raise InputError("a label needs from 1 to 100 letters or digits")
        if label in (*its.background, *BACKGROUND_LABELS):
            raise InputError(f"{label} is not an activity: dismiss the segment, or mark the span as normal")
        return _within(trip, span._replace(label=label))


def _corrected(span: Span, correction: resources_pb2.Span) -> Span:
    return Span(
        correction.label or span.label,
        seconds(correction.start_offset) if correction.HasField("start_offset") else span.start_s,
        seconds(correction.end_offset) if correction.HasField("end_offset") else span.end_s,
    )


def _within(trip: Trip, span: Span) -> Span:
    length_s = max(trip.duration_s, trip.processed_s)
    if span.start_s < 0 or span.end_s > length_s + 0.001:
        raise InputError(f"{span.start_s:g} s to {span.end_s:g} s is not inside the trip's {length_s:g} s")
    if span.end_s - span.start_s < SHORTEST_S - 1e-6:
        raise InputError(f"the end must be at least {SHORTEST_S} s after the start")
    return span


def _store(db: sa.Connection, tenant: str, key: Key, segment: Segment) -> resources_pb2.Segment:
    segments.update(db, key, segment)
    events.add(db, tenant, [(key.trip_id, EventKind.REVIEWED, key.number, segment)])
    return segment_message(segments.get(db, tenant, key))
