"""The ingest service: takes uploads and cameras, puts their clips on the bus, and looks after their video."""

from cabinscope_core.access import Access
from cabinscope_core.bus import Stream
from cabinscope_core.database import Database
from cabinscope_core.rpc import serving
from cabinscope_core.service import Service
from cabinscope_core.storage import Storage
from cabinscope_ingest import retention
from cabinscope_ingest.camera_api import CameraApi
from cabinscope_ingest.erasing import Eraser
from cabinscope_ingest.evidence import sort_spool
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.live_trips import LiveTrips
from cabinscope_ingest.networks import CameraNetworks
from cabinscope_ingest.privacy_api import PrivacyApi
from cabinscope_ingest.uploaded_trips import UploadedTrips
from cabinscope_ingest.uploads import Uploads

TEND_EVERY_S = 1


def run(service: Service) -> None:
    settings = service.settings
    database, storage, networks = Database(settings), Storage(settings, "videos"), CameraNetworks(settings)
    access = Access(settings, database)
    detector = FaceDetector(settings.cache)
    detector.prepare_for(service.bundles.start_with_one(database).manifest)
    uploaded, live = (
        UploadedTrips(service, database, storage, detector),
        LiveTrips(service, database, networks, detector),
    )
    uploads = Uploads(access, database, service.bundles, storage, int(settings.max_upload_gb * 1e9), uploaded.wake.set)
    camera_api = CameraApi(access, database, service.bundles, networks)
    eraser = Eraser(settings, database, service.bus, lambda: [*uploaded.claims.running, *live.claims.running])

    def tend_stored() -> None:
        eraser.finish()
        sort_spool(settings, database, storage)
        service.stopping.wait(TEND_EVERY_S)

    def expire() -> None:
        retention.sweep(settings, database, storage)
        service.stopping.wait(retention.pause_s(settings))

    with serving((uploads, camera_api, PrivacyApi(access, eraser)), settings, settings.ingest_port):
        service.report_backlog(Stream.CLIPS, Stream.LIVE)
        for step in (live.tend, uploaded.tend, tend_stored, expire):
            service.repeat(step)
        service.run_until_stopped()
        live.claims.drain()
        uploaded.claims.drain()
