"""The gRPC service through which a vehicle's cameras are added, listed and removed."""

from collections.abc import Sequence

import grpc
import sqlalchemy as sa

from cabinscope_core import api
from cabinscope_core.bundle import Bundle
from cabinscope_core.cameras import Camera
from cabinscope_core.database import Database, cameras, trips
from cabinscope_core.errors import InputError, LimitError, NotFoundError
from cabinscope_core.rpc import errors_as_status
from cabinscope_core.views import check_names, view_name
from cabinscope_ingest.uploads import check_id
from cabinscope_protos.v1 import cameras_pb2 as pb
from cabinscope_protos.v1 import cameras_pb2_grpc

MAX_VEHICLES = 1000


class CameraApi(cameras_pb2_grpc.CameraServiceServicer):
    def __init__(self, database: Database, bundle: Bundle) -> None:
        self._database, self._bundle = database, bundle

    def AddCameras(self, request: pb.AddCamerasRequest, context: grpc.ServicerContext) -> pb.AddCamerasResponse:
        with errors_as_status(context), self._database.writing() as db:
            check_id("driver_id", request.driver_id)
            added = [api.camera_from(each) for each in request.cameras]
            check_names([each.name for each in added])
            driver_id, present = _vehicle(db, request.vehicle_id)
            if not present and len(cameras.closing_times(db)) >= MAX_VEHICLES:
                raise LimitError(f"a cluster takes at most {MAX_VEHICLES} live vehicles")
            wanted = {each.name: each for each in (*present, *added)}
            self._bundle.manifest.sources(list(wanted))
            if (request.driver_id or driver_id, wanted) != (driver_id, {each.name: each for each in present}):
                cameras.replace_all(
                    db, request.vehicle_id, request.driver_id or driver_id, list(wanted.values()), self._bundle.id
                )
            return pb.AddCamerasResponse(
                trip=api.trip_message(trips.get(db, cameras.open_trip(db, request.vehicle_id) or ""))
            )

    def ListCameras(self, request: pb.ListCamerasRequest, context: grpc.ServicerContext) -> pb.ListCamerasResponse:
        with self._database.reading() as db:
            return pb.ListCamerasResponse(cameras=map(api.status_message, cameras.statuses(db, request.vehicle_id)))

    def RemoveCameras(
        self, request: pb.RemoveCamerasRequest, context: grpc.ServicerContext
    ) -> pb.RemoveCamerasResponse:
        with errors_as_status(context), self._database.writing() as db:
            driver_id, present = _vehicle(db, request.vehicle_id)
            names = {each.name for each in present}
            removed = set(map(view_name, request.views)) or names
            if not present or removed - names:
                raise NotFoundError(f"the vehicle has no camera {min(removed - names, default='at all')}")
            trip = trips.get(db, cameras.open_trip(db, request.vehicle_id) or "")
            kept = [each for each in present if each.name not in removed]
            cameras.replace_all(db, request.vehicle_id, driver_id, kept, trip.bundle_id)
            return pb.RemoveCamerasResponse(closed_trip=api.trip_message(trip))


def _vehicle(db: sa.Connection, vehicle_id: str) -> tuple[str, Sequence[Camera]]:
    """Its driver and its cameras."""
    check_id("vehicle_id", vehicle_id)
    if not vehicle_id:
        raise InputError("a camera needs a vehicle_id")
    trip_id = cameras.open_trip(db, vehicle_id)
    return (trips.get(db, trip_id).driver_id, cameras.of_trip(db, trip_id)) if trip_id else ("", [])
