"""The ingest service: takes uploads and cameras, and puts their clips on the bus."""

from functools import partial

from cabinscope_core.bundle import Bundle
from cabinscope_core.bus import Stream
from cabinscope_core.database import Database
from cabinscope_core.rpc import serving
from cabinscope_core.service import Service
from cabinscope_ingest.camera_api import CameraApi
from cabinscope_ingest.live_trips import LiveTrips
from cabinscope_ingest.uploaded_trips import UploadedTrips
from cabinscope_ingest.uploads import Uploads
from cabinscope_protos.v1 import cameras_pb2, ingest_pb2
from cabinscope_protos.v1.cameras_pb2_grpc import add_CameraServiceServicer_to_server
from cabinscope_protos.v1.ingest_pb2_grpc import add_IngestServiceServicer_to_server

SENDERS = 4
"""Uploaded trips that are decoded at a time."""


def run(service: Service) -> None:
    settings = service.settings
    database, bundle = Database(settings), service.bundles.add(Bundle.open(settings.bundle))
    uploaded, live = UploadedTrips(service, database), LiveTrips(service, database, bundle)
    uploads = Uploads(uploaded.folder, database, bundle, int(settings.max_upload_gb * 1e9), uploaded.wake.set)
    services = {
        ingest_pb2.DESCRIPTOR.services_by_name["IngestService"]: partial(add_IngestServiceServicer_to_server, uploads),
        cameras_pb2.DESCRIPTOR.services_by_name["CameraService"]: partial(
            add_CameraServiceServicer_to_server, CameraApi(database, bundle)
        ),
    }
    with serving(services, settings.listen_host, settings.ingest_port):
        service.report_backlog(Stream.CLIPS)
        service.repeat(live.tend)
        for _ in range(SENDERS):
            service.repeat(uploaded.send_next_trip)
        service.run_until_stopped()
        live.release()
