"""The gRPC service through which an admin adds, lists and removes a vehicle's cameras."""

from contextlib import suppress

import grpc

from cabinscope_core.access import Access
from cabinscope_core.api.cameras import camera_from, status_message
from cabinscope_core.api.trips import trip_message
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, cameras
from cabinscope_core.database.tokens import Scope
from cabinscope_core.errors import InputError, LimitError, NotFoundError, UnavailableError
from cabinscope_core.rpc import check_id
from cabinscope_core.views import check_names, view_name
from cabinscope_ingest.networks import CameraNetworks
from cabinscope_protos.v1 import cameras_pb2 as pb
from cabinscope_protos.v1 import cameras_pb2_grpc

MAX_VEHICLES = 10_000


class CameraApi(cameras_pb2_grpc.CameraServiceServicer):
    def __init__(self, access: Access, database: Database, bundles: BundleStore, networks: CameraNetworks) -> None:
        self._access, self._database, self._bundles, self._networks = access, database, bundles, networks

    def AddCameras(self, request: pb.AddCamerasRequest, context: grpc.ServicerContext) -> pb.AddCamerasResponse:
        with self._access.call(context, Scope.ADMIN) as tenant:
            _check_vehicle(request.vehicle_id)
            check_id("driver_id", request.driver_id)
            check_names([view_name(each.name) for each in request.cameras])
            added = [camera_from(each) for each in request.cameras]
            for camera in added:
                with suppress(UnavailableError):  # A name may come to be known; each connection checks again.
                    self._networks.pinned(camera.url)
            with self._database.writing() as db:
                trip, bundle = cameras.open_trip(db, tenant, request.vehicle_id), self._bundles.live(db)
                if not trip and cameras.count_vehicles(db, tenant) >= MAX_VEHICLES:
                    raise LimitError(f"a tenant may have at most {MAX_VEHICLES} live vehicles")
                present = {each.name: each for each in cameras.of_trip(db, trip.trip_id)} if trip else {}
                wanted = present | {each.name: each for each in added}
                driver_id = request.driver_id or (trip.driver_id if trip else "")
                if not trip or (driver_id, wanted) != (trip.driver_id, present):
                    bundle.manifest.sources(list(wanted))
                    trip = cameras.replace_all(
                        db, tenant, request.vehicle_id, driver_id, list(wanted.values()), bundle.id
                    )
            assert trip is not None
            return pb.AddCamerasResponse(trip=trip_message(trip))

    def ListCameras(self, request: pb.ListCamerasRequest, context: grpc.ServicerContext) -> pb.ListCamerasResponse:
        with self._access.call(context, Scope.ADMIN) as tenant, self._database.reading() as db:
            check_id("vehicle_id", request.vehicle_id)
            return pb.ListCamerasResponse(cameras=map(status_message, cameras.statuses(db, tenant, request.vehicle_id)))

    def RemoveCameras(
        self, request: pb.RemoveCamerasRequest, context: grpc.ServicerContext
    ) -> pb.RemoveCamerasResponse:
        with self._access.call(context, Scope.ADMIN) as tenant, self._database.writing() as db:
            _check_vehicle(request.vehicle_id)
            if not (trip := cameras.open_trip(db, tenant, request.vehicle_id)):
                raise NotFoundError("the vehicle has no camera")
            removed = set(map(view_name, request.views)) or set(trip.views)
            if unknown := removed - set(trip.views):
                raise NotFoundError(f"the vehicle has no camera {min(unknown)}")
            kept = [each for each in cameras.of_trip(db, trip.trip_id) if each.name not in removed]
            cameras.replace_all(db, tenant, trip.vehicle_id, trip.driver_id, kept, trip.bundle_id)
            return pb.RemoveCamerasResponse(closed_trip=trip_message(trip))


def _check_vehicle(vehicle_id: str) -> None:
    check_id("vehicle_id", vehicle_id)
    if not vehicle_id:
        raise InputError("a camera needs a vehicle_id")
