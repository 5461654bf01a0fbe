"""The cluster as a whole, on real Redis, TorchServe and gRPC."""

import json
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

import cabinscope
from cabinscope import Crop, View
from cabinscope.cluster.roles import SERVICES
from cabinscope_core.bundle import Bundle
from tests.support import videos
from tests.support.commands import run


def test_analyze_and_submit_give_the_same_result(client, ball_bundle, tmp_path):
    draw = videos.ball_scene((4, 8), (16, 20))
    views = [
        View(videos.write(tmp_path / "a.mp4", 20.3, draw=draw, keep=lambda t: not 11 <= t < 14), "dash"),
        View(videos.write(tmp_path / "b.ts", 10, draw=draw), "rear", crop=Crop(0.1, 0, 0.9, 1)),
        View(videos.write(tmp_path / "c.mkv", 3, draw=draw), "right"),
    ]
    result = client.submit(views)
    assert result == cabinscope.analyze(views, bundle=ball_bundle)
    found = [(each.start_s, each.end_s, each.views) for each in result.segments]
    assert found == [(4, 8, ("dash", "rear")), (16, 20.3, ("dash",))]
    assert [(each.start_s, each.end_s, each.reason) for each in result.unobserved] == [(11, 14, "no_frames")]
    lost = [(total.view, total.reason, total.duration_s) for total in result.unusable_views]
    assert lost == [("dash", "no_frames", 3), ("rear", "no_frames", 10.3), ("right", "no_frames", 17.3)]


def test_trips_that_run_together_stay_apart(client, tmp_path):
    paths = [videos.write(tmp_path / f"{i}.mp4", 9, draw=videos.ball_scene((i, i + 3))) for i in range(5)]
    with ThreadPoolExecutor(5) as pool:
        results = list(pool.map(client.submit, paths))
    assert [[each.start_s for each in result.segments] for result in results] == [[i] for i in range(5)]


def test_a_trip_that_turns_out_to_be_unreadable_fails_with_its_cause(client, tmp_path):
    whole = videos.write(tmp_path / "a.mp4", muxing={"movflags": "faststart"}).read_bytes()
    (tmp_path / "a.mp4").write_bytes(whole[: whole.index(b"mdat") + 4])
    with pytest.raises(cabinscope.CabinscopeError, match="view cabin: no frame"):
        client.submit(tmp_path / "a.mp4")


def test_a_new_bundle_goes_live_and_is_rolled_back_while_a_trip_finishes_on_the_old(
    cluster, client, ball_bundle, tmp_path
):
    at_cluster, old = {"CABINSCOPE_HOME": str(cluster.settings.home)}, cluster.bundle.id
    Bundle.open(ball_bundle).copy_to(tmp_path / "new")
    manifest = tmp_path / "new" / "bundle.toml"
    manifest.write_text(manifest.read_text().replace("red_ball =", "marble ="))
    short = videos.write(tmp_path / "short.mp4", 5, draw=videos.ball_scene((1, 5)))
    running = client.upload(videos.write(tmp_path / "long.mp4", 150, 2, videos.ball_scene((140, 146), fps=2)))
    assert run("bundle", "activate", tmp_path / "new", env=at_cluster).returncode == 0
    try:
        after = client.upload(short)
    finally:
        assert run("bundle", "rollback", env=at_cluster).returncode == 0
    results = [client.wait(each.trip_id) for each in (running, after, client.upload(short))]
    found = [(result.status, each.label, each.bundle_id) for result in results for each in result.segments]
    new = Bundle.open(tmp_path / "new").id
    assert found == [("complete", "red_ball", old), ("complete", "marble", new), ("complete", "red_ball", old)]


def test_a_client_that_stops_reading_holds_up_nobody(client, ball_video):
    stalled = [client.watch(from_start=True) for _ in range(20)]
    assert client.submit(ball_video).segments
    assert next(stalled[0]).kind == "started"


def test_each_service_exports_metrics_without_ids(cluster, client, tmp_path):
    path = videos.write(tmp_path / "a.mp4", 10, draw=videos.ball_scene((1, 5)), keep=lambda t: not 6 <= t < 8)
    trip = client.upload(path, vehicle_id="secret-van", driver_id="secret-driver")
    client.wait(trip.trip_id)
    totals = {}
    for role in SERVICES:
        port = getattr(cluster.settings, f"{role}_metrics_port")
        text = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
        assert "secret" not in text
        assert trip.trip_id not in text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        totals[role] = {sample.name.removeprefix("cabinscope_"): sample.value for sample in samples}
        assert totals[role]["clips_in_total"] >= 10
        assert {"clips_out_total", "backlog_clips", "oldest_clip_age_seconds"} <= totals[role].keys()
    assert totals["ingest"]["clips_dropped_total"] >= 2
    assert totals["inference"]["model_latency_seconds_count"] >= 8
    assert totals["localization"]["capture_to_segment_seconds_count"] >= 1


@pytest.mark.parametrize(("address", "service"), [("ingest", "IngestService"), ("localization", "LocalizationService")])
def test_grpcurl_can_describe_and_check_both_servers(cluster, program, address, service):
    def grpcurl(*arguments, data="{}"):
        command = [program("grpcurl"), "-plaintext", "-d", data, getattr(cluster.addresses, address), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert "rpc " in grpcurl("describe", f"cabinscope.v1.{service}")
    health = grpcurl("grpc.health.v1.Health/Check", data=json.dumps({"service": f"cabinscope.v1.{service}"}))
    assert json.loads(health) == {"status": "SERVING"}


def test_everything_listens_on_loopback_alone(cluster):
    sockets = [each for child in psutil.Process().children(recursive=True) for each in child.net_connections()]
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_the_client_loads_no_model_or_video_library(cluster, ball_video):
    code = f"""
import sys, cabinscope
assert cabinscope.Client(*{tuple(cluster.addresses)}).submit({str(ball_video)!r}).segments
print([name for name in ("torch", "openvino", "av", "cv2") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
