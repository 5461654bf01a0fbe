"""Segments with their reviews, and unobserved spans."""

from datetime import UTC

from cabinscope_core.api.times import duration, moment, seconds, timestamp
from cabinscope_core.errors import InputError
from cabinscope_core.results import Reason, Review, Segment, Span, TripSegment, Unobserved, UnusableView, Verdict
from cabinscope_protos.v1 import resources_pb2

_VERDICTS = {each: resources_pb2.Verdict.Value(f"VERDICT_{each.name}") for each in Verdict}


def segment_message(found: TripSegment) -> resources_pb2.Segment:
    return resources_pb2.Segment(
        segment_id=found.segment_id,
        trip_id=found.trip_id,
        vehicle_id=found.vehicle_id,
        driver_id=found.driver_id,
        track=found.segment.track,
        label=found.segment.label,
        start_offset=duration(found.segment.start_s),
        end_offset=duration(found.segment.end_s),
        confidence=found.segment.confidence,
        bundle_id=found.segment.bundle_id,
        views=found.segment.views,
        start_time=timestamp(found.start_time),
        end_time=timestamp(found.end_time),
        top_speed_kmh=found.segment.top_speed_kmh,
        review=_review_message(found.segment.review) if found.segment.review else None,
    )


def segment_from(message: resources_pb2.Segment) -> TripSegment:
    segment = Segment(
        message.track,
        message.label,
        seconds(message.start_offset),
        seconds(message.end_offset),
        message.confidence,
        tuple(message.views),
        message.bundle_id,
        message.top_speed_kmh if message.HasField("top_speed_kmh") else None,
        _review_from(message.review) if message.HasField("review") else None,
    )
    return TripSegment(
        message.segment_id,
        message.trip_id,
        message.vehicle_id,
        message.driver_id,
        segment,
        moment(message.start_time),
        moment(message.end_time),
    )


def unobserved_message(span: Unobserved) -> resources_pb2.Unobserved:
    return resources_pb2.Unobserved(
        track=span.track, start_offset=duration(span.start_s), end_offset=duration(span.end_s), reason=span.reason
    )


def unobserved_from(message: resources_pb2.Unobserved) -> Unobserved:
    return Unobserved(message.track, seconds(message.start_offset), seconds(message.end_offset), Reason(message.reason))


def unusable_view_message(total: UnusableView) -> resources_pb2.UnusableView:
    return resources_pb2.UnusableView(
        track=total.track, view=total.view, reason=total.reason, duration=duration(total.duration_s)
    )


def unusable_view_from(message: resources_pb2.UnusableView) -> UnusableView:
    return UnusableView(message.track, message.view, Reason(message.reason), seconds(message.duration))


def span_message(span: Span) -> resources_pb2.Span:
    return resources_pb2.Span(label=span.label, start_offset=duration(span.start_s), end_offset=duration(span.end_s))


def span_from(message: resources_pb2.Span) -> Span:
    return Span(message.label, seconds(message.start_offset), seconds(message.end_offset))


def verdict_message(verdict: str) -> resources_pb2.Verdict.ValueType:
    if verdict.lower() not in _VERDICTS:
        raise InputError(f"a verdict is one of {', '.join(Verdict)}, not {verdict[:40]!r}")
    return _VERDICTS[Verdict(verdict.lower())]


def verdict_from(number: int) -> Verdict:
    for verdict, its_number in _VERDICTS.items():
        if number == its_number:
            return verdict
    raise InputError(f"a verdict is one of {', '.join(Verdict)}")


def _review_message(review: Review) -> resources_pb2.Review:
    return resources_pb2.Review(
        verdict=verdict_message(review.verdict),
        reviewer=review.reviewer,
        token_id=review.token_id,
        review_time=timestamp(review.reviewed_at),
        original=span_message(review.original) if review.original else None,
    )


def _review_from(message: resources_pb2.Review) -> Review:
    original = span_from(message.original) if message.HasField("original") else None
    reviewed_at = message.review_time.ToDatetime(UTC)
    return Review(verdict_from(message.verdict), message.reviewer, message.token_id, reviewed_at, original)
