"""Filters of segments, which are checked on the way."""

from cabinscope_core.api.segments import verdict_from, verdict_message
from cabinscope_core.api.times import duration, moment, seconds, timestamp
from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.results import SegmentFilter
from cabinscope_core.rpc import check_id
from cabinscope_core.speeds import MAX_KMH
from cabinscope_core.tables import snake_case
from cabinscope_core.views import MAX_DURATION_S
from cabinscope_protos.v1 import localization_pb2

MAX_LABELS = 1000


def filter_message(wanted: SegmentFilter) -> localization_pb2.SegmentFilter:
    _check_thresholds(wanted)
    return localization_pb2.SegmentFilter(
        trip_id=wanted.trip_id,
        vehicle_id=wanted.vehicle_id,
        driver_id=wanted.driver_id,
        track=wanted.track,
        labels=wanted.labels,
        min_create_time=timestamp(wanted.since),
        max_create_time=timestamp(wanted.until),
        min_start_time=timestamp(wanted.after),
        max_start_time=timestamp(wanted.before),
        min_duration=duration(wanted.min_duration_s),
        min_confidence=wanted.min_confidence,
        min_speed_kmh=wanted.min_speed_kmh,
        verdicts=map(verdict_message, wanted.verdicts),
    )


def filter_from(message: localization_pb2.SegmentFilter) -> SegmentFilter:
    if len(message.labels) > MAX_LABELS:
        raise LimitError(f"a filter may name at most {MAX_LABELS} labels")
    for text in (message.trip_id, message.vehicle_id, message.driver_id, message.track, *message.labels):
        check_id("each text of a filter", text)
    wanted = SegmentFilter(
        message.trip_id,
        message.vehicle_id,
        message.driver_id,
        message.track,
        tuple({*message.labels, *map(snake_case, message.labels)}),  # As in a label file, `Phone Call` is `phone_call`.
        moment(message.min_create_time),
        moment(message.max_create_time),
        after=moment(message.min_start_time),
        before=moment(message.max_start_time),
        min_duration_s=seconds(message.min_duration),
        min_confidence=message.min_confidence,
        min_speed_kmh=message.min_speed_kmh,
        verdicts=tuple(map(verdict_from, set(message.verdicts))),
    )
    _check_thresholds(wanted)
    return wanted


def _check_thresholds(wanted: SegmentFilter) -> None:
    """One that nothing can pass, such as a confidence of 80, would look like a fleet in which nothing happens."""
    for name, value, most in (
        ("confidence", wanted.min_confidence, 1),
        ("duration", wanted.min_duration_s, MAX_DURATION_S),
        ("speed", wanted.min_speed_kmh, MAX_KMH),
    ):
        if not 0 <= value <= most:
            raise InputError(f"the least {name} must be from 0 to {most}, not {value:g}")
