"""The ingest service: takes uploads and cameras, and puts their clips on the bus."""

from functools import partial

from cabinscope_core.access import Access
from cabinscope_core.bus import Stream
from cabinscope_core.database import Database
from cabinscope_core.rpc import serving
from cabinscope_core.service import Service
from cabinscope_core.storage import Storage
from cabinscope_ingest.camera_api import CameraApi
from cabinscope_ingest.live_trips import LiveTrips
from cabinscope_ingest.networks import CameraNetworks
from cabinscope_ingest.uploaded_trips import UploadedTrips
from cabinscope_ingest.uploads import Uploads
from cabinscope_protos.v1 import cameras_pb2, ingest_pb2
from cabinscope_protos.v1.cameras_pb2_grpc import add_CameraServiceServicer_to_server
from cabinscope_protos.v1.ingest_pb2_grpc import add_IngestServiceServicer_to_server


def run(service: Service) -> None:
    settings = service.settings
    database, storage, networks = Database(settings), Storage(settings, "videos"), CameraNetworks(settings)
    access = Access(settings, database)
    service.bundles.start_with_one(database)
    uploaded, live = UploadedTrips(service, database, storage), LiveTrips(service, database, networks)
    uploads = Uploads(access, database, service.bundles, storage, int(settings.max_upload_gb * 1e9), uploaded.wake.set)
    camera_api = CameraApi(access, database, service.bundles, networks)
    services = {
        ingest_pb2.DESCRIPTOR.services_by_name["IngestService"]: partial(add_IngestServiceServicer_to_server, uploads),
        cameras_pb2.DESCRIPTOR.services_by_name["CameraService"]: partial(
            add_CameraServiceServicer_to_server, camera_api
        ),
    }
    with serving(services, settings, settings.ingest_port):
        service.report_backlog(Stream.CLIPS, Stream.LIVE)
        service.repeat(live.tend)
        service.repeat(uploaded.tend)
        service.run_until_stopped()
        live.claims.drain()
        uploaded.claims.drain()
