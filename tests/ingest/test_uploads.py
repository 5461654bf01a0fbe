import shutil

import grpc
import pytest

from cabinscope import InputError
from cabinscope_core.access import Access
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database
from cabinscope_core.rpc import serving
from cabinscope_core.storage import Storage
from cabinscope_ingest.uploads import Uploads
from cabinscope_protos.v1 import ingest_pb2_grpc
from cabinscope_protos.v1.ingest_pb2 import UploadTripRequest
from tests.support.waiting import eventually


def header(*views, **fields):
    return UploadTripRequest(header={"views": views, **fields})


def chunk(data, view=""):
    return UploadTripRequest(chunk={"view": view, "data": data})


@pytest.fixture
def upload(cluster):
    """Each test also checks that a refused upload leaves nothing behind."""
    folder = cluster.settings.inside_home("videos")
    before = set(folder.iterdir())
    with grpc.insecure_channel(cluster.addresses.ingest) as channel:
        yield ingest_pb2_grpc.IngestServiceStub(channel).UploadTrip
    eventually(lambda: set(folder.iterdir()) == before, 10)


@pytest.mark.parametrize(
    ("requests", "code", "cause"),
    [
        ([], "INVALID_ARGUMENT", "begin with its header"),
        ([header()], "INVALID_ARGUMENT", "at least one video"),
        ([header({"file_sizes": [0]})], "INVALID_ARGUMENT", "empty"),
        ([header({"name": "../up", "file_sizes": [1]})], "INVALID_ARGUMENT", "not a view name"),
        ([header({"file_sizes": [1]}, driver_id="a\nb")], "INVALID_ARGUMENT", "driver_id"),
        ([header({"file_sizes": [1], "placement": {"crop": {"right": 5}}})], "INVALID_ARGUMENT", "crop"),
        ([header({"file_sizes": [1]}), chunk(b"x", "rear")], "INVALID_ARGUMENT", "unknown view rear"),
        ([header({"file_sizes": [9]}), chunk(b"x")], "INVALID_ARGUMENT", "ended after 1 of 9"),
        ([header({"file_sizes": [1]}), chunk(b"xx")], "INVALID_ARGUMENT", "more bytes"),
        ([header({"file_sizes": [5]}), chunk(b"hello")], "INVALID_ARGUMENT", "view cabin: not a video"),
        ([header({"file_sizes": [10**12]})], "RESOURCE_EXHAUSTED", "limit of 64 GB"),
        ([header(*({"name": name, "file_sizes": [1]} for name in "abcd"))], "RESOURCE_EXHAUSTED", "at most 3 views"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(upload, requests, code, cause):
    with pytest.raises(grpc.RpcError) as refusal:
        upload(iter(requests))
    assert refusal.value.code().name == code
    assert cause in refusal.value.details()


def test_an_upload_that_breaks_off_leaves_nothing(upload, cluster):
    def requests():
        yield header({"file_sizes": [100]})
        yield chunk(b"x")
        eventually(lambda: list(cluster.settings.inside_home("videos").glob(".draft*")))
        raise ConnectionError

    with pytest.raises(grpc.RpcError):
        upload(requests())


def test_a_repeated_request_id_gives_one_trip(client, ball_video):
    first, second = (client.upload(ball_video, request_id="same") for _ in range(2))
    assert first.trip_id == second.trip_id
    client.wait(first.trip_id)


def test_a_missing_file_is_refused_before_anything_is_sent(client, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        client.upload(tmp_path / "nothing.mp4")


def test_an_upload_that_the_disk_has_no_room_for_is_refused_before_it_is_read(settings):
    database, bundles, storage = Database(settings), BundleStore(settings), Storage(settings, "videos")
    bundles.start_with_one(database)
    uploads = Uploads(Access(settings, database), database, bundles, storage, 10**18, on_trip=pytest.fail)
    too_large = header({"file_sizes": [shutil.disk_usage(storage.folder).free]})
    with (
        serving([uploads], settings, settings.ingest_port),
        grpc.insecure_channel(f"127.0.0.1:{settings.ingest_port}") as channel,
    ):
        with pytest.raises(grpc.RpcError, match="disk has no room"):
            ingest_pb2_grpc.IngestServiceStub(channel).UploadTrip(iter([too_large]))
        assert not list(storage.folder.iterdir())
