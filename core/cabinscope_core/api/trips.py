"""Trips, their speed samples, and the receipt for erasing them."""

from datetime import UTC, datetime

from cabinscope_core.api.times import duration, moment, seconds, timestamp
from cabinscope_core.errors import InputError
from cabinscope_core.results import Receipt, Status, Trip
from cabinscope_core.speeds import SpeedSample
from cabinscope_protos.v1 import privacy_pb2, resources_pb2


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


def speed_message(sample: SpeedSample) -> resources_pb2.SpeedSample:
    return resources_pb2.SpeedSample(offset=duration(sample.offset_s), speed_kmh=sample.speed_kmh)


def speed_from(message: resources_pb2.SpeedSample, live_since: datetime | None = None) -> SpeedSample:
    if message.HasField("offset"):
        return SpeedSample(seconds(message.offset), message.speed_kmh)
    if live_since and (when := moment(message.time)):
        return SpeedSample((when - live_since).total_seconds(), message.speed_kmh)
    raise InputError("a speed sample needs an offset or, on a live trip, a time")


def receipt_message(receipt: Receipt) -> privacy_pb2.EraseResponse:
    return privacy_pb2.EraseResponse(
        erase_time=timestamp(receipt.erased_at),
        trip_ids=receipt.trip_ids,
        segment_count=receipt.segments,
        disconnected_vehicle_ids=receipt.disconnected_vehicles,
        exports=receipt.exports,
        bundles=receipt.bundles,
    )


def receipt_from(message: privacy_pb2.EraseResponse) -> Receipt:
    return Receipt(
        message.erase_time.ToDatetime(UTC),
        tuple(message.trip_ids),
        message.segment_count,
        tuple(message.disconnected_vehicle_ids),
        tuple(message.exports),
        tuple(message.bundles),
    )
