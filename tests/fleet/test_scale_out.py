import tempfile
from contextlib import ExitStack
from datetime import timedelta
from itertools import islice

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import cabinscope
from cabinscope import Camera, Client, SegmentFilter
from cabinscope.cluster.addresses import PORTS, Addresses, with_ports
from cabinscope.cluster.child import Child
from cabinscope.cluster.roles import SERVICES, Role
from cabinscope.cluster.supervisor import is_ready
from cabinscope.exporting import export
from cabinscope_core.database import Database, schema
from cabinscope_core.settings import Settings
from tests.support import format_1, videos
from tests.support.commands import run
from tests.support.waiting import eventually

pytestmark = pytest.mark.fleet


def test_migrations_build_the_schema_on_postgresql(postgres):
    for _ in range(2):
        with Database(Settings.from_environment(database_url=postgres)).reading() as db:
            assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_format_1_opens_whole_on_postgresql(postgres):
    url = postgres.replace("postgresql", "postgresql+psycopg")
    format_1.check_it_opens_whole(url, Settings.from_environment(database_url=postgres))


def test_two_machines_that_share_no_disk_and_one_takes_over_when_the_other_goes(
    postgres, redis_cluster, s3, ball_bundle, tmp_path
):
    (redis_url, nodes), (storage_url, files) = redis_cluster, s3
    shared = {"database_url": postgres, "redis_url": redis_url, "storage_url": storage_url, "takeover_s": 5}
    token = run("token", "create", "--scope", "admin", env={"CABINSCOPE_DATABASE_URL": postgres}).stdout
    video = videos.write(
        tmp_path / "a.mp4", 30, draw=videos.ball_scene((2, 6), (22, 27)), keep=lambda t: not 10 <= t < 13
    )
    with ExitStack() as stack:
        machines = []
        for name in ("one", "two"):
            settings = with_ports(
                Settings.from_environment(home=tmp_path / name, bundle=str(ball_bundle), **shared), PORTS
            )
            scratch = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
            children = [Child(role, settings, scratch) for role in (Role.TORCHSERVE, *SERVICES)]
            for child in children:
                stack.callback(child.reap, deadline=0)
            eventually(lambda settings=settings: all(is_ready(role, settings) for role in SERVICES), 90)
            machines.append((stack.enter_context(Client(*Addresses.of(settings), token=token)), children))
        (first, doomed), (second, _) = machines
        events = second.watch(SegmentFilter(driver_id="d"))
        trips = [first.upload(video, driver_id="d") for _ in range(6)]
        live = first.add_cameras("van", [Camera(f"rtsp://127.0.0.1:{settings.redis_port}/nobody-listens")])
        eventually(lambda: second.trip(trips[0].trip_id).processed_s)
        for child in doomed:
            child.reap(deadline=0)
        expected = cabinscope.analyze(video, bundle=ball_bundle)
        assert [second.wait(trip.trip_id) for trip in trips] == [expected] * 6
        told = [(event.segment_id, event.kind) for event in islice(events, 24)]
        assert len(set(told)) == 24
        assert [status.trip_id for status in second.cameras()] == [live.trip_id]
        assert second.wait(second.remove_cameras("van").trip_id).unobserved[0].start_s == 0
        review_and_erase(second, settings, trips[0], tmp_path / "reviewed")
    assert len(files.glob("cabins/fleet/videos/*/cabin.0")) == 5
    assert not list((tmp_path / "two" / "videos").iterdir())
    assert all(node.dbsize() for node in nodes)


def review_and_erase(client, settings, trip, folder):
    client.add_speeds(trip.trip_id, [(0, 50), (10, 50)])
    wanted = SegmentFilter(
        trip.trip_id, min_speed_kmh=10, min_duration_s=1, after=trip.created_at - timedelta(seconds=1)
    )
    first, second = client.segments(wanted)
    assert [each.kind for each in islice(client.watch(wanted, from_start=True), 2)] == ["started", "ended"]
    assert client.review(first.segment_id, "confirmed", end_s=5).segment.top_speed_kmh == 50
    client.review(second.segment_id, "dismissed")
    client.add_segment(trip.trip_id, "smoking", 14, 16)
    client.mark_normal(trip.trip_id, 17, 19)
    assert list(client.trips(SegmentFilter(verdicts=("dismissed",)))) == [client.trip(trip.trip_id)]
    assert len(list(client.trips(page_size=2))) == 7
    assert export(settings, "default", (), folder, lambda *_: None).seconds_by_label == {
        "red_ball": 3,
        "smoking": 2,
        "normal": 7,
    }
    receipt = client.erase(trip_id=trip.trip_id)
    assert (receipt.segments, receipt.exports) == (3, (str(folder),))
