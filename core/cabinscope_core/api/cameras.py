"""Cameras, and how their pictures are placed."""

from typing import Any

from cabinscope_core.api.times import duration, seconds
from cabinscope_core.cameras import Camera, CameraStatus
from cabinscope_core.errors import InputError
from cabinscope_core.views import WHOLE, Crop, Placement, Side
from cabinscope_protos.v1 import cameras_pb2, resources_pb2

_SIDES = {
    None: resources_pb2.SIDE_UNSPECIFIED,
    Side.LEFT: resources_pb2.SIDE_LEFT,
    Side.RIGHT: resources_pb2.SIDE_RIGHT,
}


def placement_message(placement: Placement) -> resources_pb2.Placement:
    return resources_pb2.Placement(
        rotate_degrees=placement.rotate,
        mirror=placement.mirror,
        crop=resources_pb2.Crop(**placement.crop._asdict()),
        offset=None if placement.offset_s is None else duration(placement.offset_s),
        driver_side=_SIDES[placement.driver_side],
    )


def placement_from(message: resources_pb2.Placement) -> dict[str, Any]:
    """Keyword arguments for a view or a camera."""
    crop = message.crop
    return {
        "rotate": message.rotate_degrees,
        "mirror": message.mirror,
        "crop": Crop(crop.left, crop.top, crop.right, crop.bottom) if message.HasField("crop") else WHOLE,
        "offset_s": seconds(message.offset) if message.HasField("offset") else None,
        "driver_side": _side_from(message.driver_side),
    }


def _side_from(number: int) -> Side | None:
    for side, its_number in _SIDES.items():
        if number == its_number:
            return side
    raise InputError(f"driver_side is SIDE_LEFT or SIDE_RIGHT, not {number}")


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
