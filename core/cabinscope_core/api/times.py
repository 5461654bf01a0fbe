"""Times and lengths of time."""

import math
from datetime import UTC, datetime

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from cabinscope_core.errors import InputError


def timestamp(when: datetime | None) -> Timestamp | None:
    if when is None:
        return None
    message = Timestamp()
    message.FromDatetime(when.astimezone(UTC))
    return message


def moment(message: Timestamp) -> datetime | None:
    try:
        return message.ToDatetime(UTC) if message.ByteSize() else None
    except ValueError as error:
        raise InputError(f"the request has a bad time: {error}") from error


def duration(span_s: float) -> Duration:
    if not math.isfinite(span_s) or abs(span_s) > 1e9:
        raise InputError(f"{span_s} is not a time in a trip")
    microseconds = round(span_s * 1e6)
    whole = int(microseconds / 1e6)
    return Duration(seconds=whole, nanos=1000 * (microseconds - 1_000_000 * whole))


def seconds(message: Duration) -> float:
    return round(message.seconds + message.nanos / 1e9, 6)
