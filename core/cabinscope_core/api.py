"""Results to and from the messages of the gRPC API. Each pair of functions stands together."""

from datetime import UTC, datetime, timedelta
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from cabinscope_core.cameras import Camera, CameraStatus
from cabinscope_core.results import Segment, SegmentFilter, Status, Trip, TripSegment, Unobserved
from cabinscope_core.views import WHOLE, Crop, Placement
from cabinscope_core.windows import Reason
from cabinscope_protos.v1 import cameras_pb2, localization_pb2, resources_pb2


def trip_message(trip: Trip) -> resources_pb2.Trip:
    return resources_pb2.Trip(
        trip_id=trip.trip_id,
        vehicle_id=trip.vehicle_id,
        driver_id=trip.driver_id,
        bundle_id=trip.bundle_id,
        views=trip.views,
        status=resources_pb2.TripStatus.Value(f"TRIP_STATUS_{trip.status.name}"),
        create_time=timestamp(trip.created_at),
        duration=duration(trip.duration_s),
        processed_duration=duration(trip.processed_s),
        error=trip.error,
        live=trip.live,
    )


def trip_from(message: resources_pb2.Trip) -> Trip:
    return Trip(
        message.trip_id,
        message.vehicle_id,
        message.driver_id,
        message.bundle_id,
        tuple(message.views),
        Status[resources_pb2.TripStatus.Name(message.status).removeprefix("TRIP_STATUS_")],
        message.create_time.ToDatetime(UTC),
        seconds(message.duration),
        seconds(message.processed_duration),
        message.error,
        message.live,
    )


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


def filter_message(wanted: SegmentFilter) -> localization_pb2.SegmentFilter:
    return localization_pb2.SegmentFilter(
        trip_id=wanted.trip_id,
        vehicle_id=wanted.vehicle_id,
        driver_id=wanted.driver_id,
        track=wanted.track,
        labels=wanted.labels,
        min_create_time=timestamp(wanted.since),
        max_create_time=timestamp(wanted.until),
    )


def filter_from(message: localization_pb2.SegmentFilter) -> SegmentFilter:
    return SegmentFilter(
        message.trip_id,
        message.vehicle_id,
        message.driver_id,
        message.track,
        tuple(message.labels),
        moment(message.min_create_time),
        moment(message.max_create_time),
    )


def placement_message(placement: Placement) -> resources_pb2.Placement:
    return resources_pb2.Placement(
        rotate_degrees=placement.rotate,
        mirror=placement.mirror,
        crop=resources_pb2.Crop(**placement.crop._asdict()),
        offset=None if placement.offset_s is None else duration(placement.offset_s),
    )


def placement_from(message: resources_pb2.Placement) -> dict[str, Any]:
    """Keyword arguments for a view or a camera."""
    crop = message.crop
    return {
        "rotate": message.rotate_degrees,
        "mirror": message.mirror,
        "crop": Crop(crop.left, crop.top, crop.right, crop.bottom) if message.HasField("crop") else WHOLE,
        "offset_s": seconds(message.offset) if message.HasField("offset") else None,
    }


def camera_message(camera: Camera) -> cameras_pb2.Camera:
    return cameras_pb2.Camera(name=camera.name, url=camera.url, placement=placement_message(camera))


def camera_from(message: cameras_pb2.Camera) -> Camera:
    return Camera(message.url, message.name, **placement_from(message.placement))


def status_message(status: CameraStatus) -> cameras_pb2.CameraStatus:
    fields: dict[str, Any] = vars(status) | {"camera": camera_message(status.camera)}
    return cameras_pb2.CameraStatus(**fields)


def status_from(message: cameras_pb2.CameraStatus) -> CameraStatus:
    return CameraStatus(
        message.vehicle_id, message.driver_id, message.trip_id, camera_from(message.camera), message.problem
    )


def timestamp(when: datetime | None) -> Timestamp | None:
    if when is None:
        return None
    message = Timestamp()
    message.FromDatetime(when.astimezone(UTC))
    return message


def moment(message: Timestamp) -> datetime | None:
    return message.ToDatetime(UTC) if message.ByteSize() else None


def duration(span_s: float) -> Duration:
    message = Duration()
    message.FromTimedelta(timedelta(seconds=span_s))
    return message


def seconds(message: Duration) -> float:
    return round(message.seconds + message.nanos / 1e9, 6)
