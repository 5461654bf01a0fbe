"""Live cameras, through a real mediamtx and the whole cluster."""

import json
import signal
import socket
import time
import urllib.request

import psutil
import pytest

from cabinscope import Camera, InputError, NotFoundError, SegmentFilter
from cabinscope.cluster.roles import SERVICES, Role
from cabinscope_core.database import Database
from cabinscope_core.storage import Storage
from cabinscope_ingest.footage import Footage
from tests.support import streams, videos
from tests.support.commands import refusal, run, running
from tests.support.streams import PASSWORD
from tests.support.traces import traces
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def server(program, tmp_path_factory):
    with streams.mediamtx(program("mediamtx"), tmp_path_factory.mktemp("mediamtx")) as started:
        yield started


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    """8 s, with the ball from 4 s on."""
    return videos.write(tmp_path_factory.mktemp("videos") / "loop.mp4", 8, draw=videos.ball_scene((4, 8)))


@pytest.fixture(scope="module")
def steady(server, loop):
    """A camera that stays up, and the Unix time at which its video began."""
    began = time.time() + 1
    with server.publishing("steady", loop, began):
        yield server.url("steady"), began


@pytest.fixture
def silent():
    """A peer that accepts a connection and never says a word."""
    with socket.create_server(("127.0.0.1", 0)) as peer:
        yield f"rtsp://admin:{PASSWORD}@127.0.0.1:{peer.getsockname()[1]}/quiet"


@pytest.fixture(autouse=True)
def _no_camera_is_left(client):
    yield
    for trip in [client.remove_cameras(each) for each in {status.vehicle_id for status in client.cameras()}]:
        client.wait(trip.trip_id)


def problems(client, vehicle):
    return {status.camera.name: status.problem for status in client.cameras(vehicle)}


def observed_for(client, trip, seconds):
    """Whether the last `seconds` of the trip so far were observed."""
    so_far = client.result(trip.trip_id, so_far=True)
    return so_far.duration_s - max((span.end_s for span in so_far.unobserved), default=0) >= seconds


def test_a_stalled_camera_holds_up_nobody_and_segments_say_when_and_on_what(client, steady, silent):
    url, began = steady
    events = client.watch(SegmentFilter(vehicle_id="van"))
    blind = client.add_cameras("other", [Camera(silent)])
    trip = client.add_cameras("van", [Camera(url, "dash"), Camera(silent, "rear")], driver_id="d")
    assert client.add_cameras("van", [Camera(url, "dash")]).trip_id == trip.trip_id
    event = next(each for each in events if each.kind == "started" and each.segment.start_s > 6)
    assert (event.segment.views, event.driver_id) == (("dash",), "d")
    assert (event.start_time.timestamp() - began) % 8 == pytest.approx(4, abs=1)
    assert eventually(lambda: problems(client, "van") == {"dash": "", "rear": "no video came"})
    outage = eventually(lambda: client.result(blind.trip_id, so_far=True).unobserved)
    assert [(span.start_s, span.reason) for span in outage] == [(0, "no_frames")]
    assert client.remove_cameras("van", ["rear"]).trip_id == trip.trip_id
    assert client.wait(trip.trip_id).segments
    assert [status.trip_id != trip.trip_id for status in client.cameras("van")] == [True]


def test_an_outage_is_unobserved_and_the_camera_comes_back(client, server, loop):
    with server.publishing("flaky", loop):
        trip = client.add_cameras("van", [Camera(server.url("flaky"))])
        eventually(lambda: observed_for(client, trip, 2))
    died_s = time.time() - trip.created_at.timestamp()
    eventually(lambda: any(span.end_s > died_s + 1 for span in client.result(trip.trip_id, so_far=True).unobserved))
    with server.publishing("flaky", loop):
        eventually(lambda: observed_for(client, trip, 2))
        result = client.wait(client.remove_cameras("van").trip_id)
    assert result.status == "partial"
    assert any(span.start_s == pytest.approx(died_s, abs=1.5) for span in result.unobserved)


@pytest.mark.parametrize("role", [Role.REDIS, Role.INGEST])
def test_a_live_trip_goes_on_after_a_crash(cluster, client, steady, role):
    trip = client.add_cameras("van", [Camera(steady[0])])
    eventually(lambda: observed_for(client, trip, 1))
    victim = cluster.children[role]
    victim.process.kill()
    eventually(lambda: cluster.revive() or cluster.children[role] is not victim)
    restarted_s = time.time() - trip.created_at.timestamp()
    eventually(lambda: client.trip(trip.trip_id).processed_s > restarted_s + 2 and observed_for(client, trip, 2))
    assert client.cameras("van")[0].trip_id == trip.trip_id


def test_clips_are_shed_and_counted_while_the_models_are_stuck(cluster, client, steady):
    trip = client.add_cameras("van", [Camera(steady[0])])
    eventually(lambda: observed_for(client, trip, 1))
    (torchserve,), stuck_at = psutil.Process(cluster.children[Role.TORCHSERVE].process.pid).children(), time.time()
    torchserve.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: time.time() > stuck_at + 7)
    finally:
        torchserve.send_signal(signal.SIGCONT)
    eventually(lambda: "shed" in {span.reason for span in client.result(trip.trip_id, so_far=True).unobserved})
    eventually(lambda: client.trip(trip.trip_id).processed_s > time.time() - trip.created_at.timestamp() - 2)
    assert 'reason="shed",service="inference"} 0.0' not in scrape(cluster, Role.INFERENCE)


def scrape(cluster, role):
    port = getattr(cluster.settings, f"{role}_metrics_port")
    return urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()


def test_the_password_shows_nowhere(cluster, client, server, steady, tmp_path):
    at_cluster = {"CABINSCOPE_HOME": str(cluster.settings.home), "SECRET": PASSWORD}
    bare = steady[0].replace(f":{PASSWORD}", "")
    (tmp_path / "cameras.toml").write_text(
        f'[vehicles.van.cameras.dash]\nurl = "{bare}"\npassword_env = "SECRET"\nmirror = true\n'
    )
    said = [
        run("camera", "load", tmp_path / "cameras.toml", env=at_cluster),
        run(
            "camera",
            "add",
            "van",
            f"rear={server.url('steady', f'{PASSWORD}x')}",
            f"right={server.url('none')}",
            env=at_cluster,
        ),
    ]
    expected = {"dash": "", "rear": "the user name or password was refused", "right": "there is no stream at that path"}
    eventually(lambda: problems(client, "van") == expected, 30)
    said += [
        run("camera", "list", env=at_cluster),
        run("camera", "list", "--json", env=at_cluster),
        run("camera", "remove", "van", "rear", server.url("x"), env=at_cluster),
        run("camera", "list", server.url("x"), env=at_cluster),
        run("analyze", server.url("none"), "--bundle", cluster.settings.bundle),
        run("submit", server.url("steady"), env=at_cluster),
    ]
    assert [each.returncode for each in said] == [0, 0, 0, 0, 1, 2, 1, 1]
    assert json.loads(said[3].stdout)[0]["camera"]["mirror"]
    texts = [each.stdout + each.stderr for each in said] + [scrape(cluster, role) for role in SERVICES]
    texts += [log.read_text() for log in cluster.settings.inside_home("logs").iterdir()]
    assert not [text for text in texts if PASSWORD[:6] in text]


def test_a_long_upload_does_not_starve_a_live_camera(client, steady, tmp_path):
    trip = client.add_cameras("van", [Camera(steady[0])])
    eventually(lambda: observed_for(client, trip, 1))
    video = videos.write(tmp_path / "a.mp4", 20, 2, videos.ball_scene(fps=2))
    for upload in [client.upload(video) for _ in range(5)]:
        assert client.wait(upload.trip_id).status == "complete"
    assert "shed" not in {span.reason for span in client.result(trip.trip_id, so_far=True).unobserved}


def test_analyze_prints_a_stream_as_it_goes_and_its_result_when_stopped(steady, ball_bundle):
    with running("analyze", steady[0], "--bundle", ball_bundle, "--json", env={}) as analysis:
        started = next(line for line in map(json.loads, analysis.stdout) if line["kind"] == "started")
        assert PASSWORD not in " ".join(psutil.Process(analysis.pid).cmdline())
        analysis.send_signal(signal.SIGINT)
        result = json.loads(analysis.stdout.readlines()[-1])
        assert analysis.wait() == 0
    assert (started["label"], "start_time" in started) == ("red_ball", True)
    assert result["duration_s"] >= started["end_s"] - 1


def test_analyze_gives_up_on_a_peer_that_stays_silent(silent, ball_bundle):
    assert refusal("analyze", silent, "--bundle", ball_bundle) == "error: camera cabin: no video came"


@pytest.mark.parametrize(
    "url", ["file:///etc/hostname", "/etc/hostname", "concat:a.ts|b.ts", "rtsp:/etc/hostname", "rtsp:///a"]
)
def test_a_camera_cannot_name_a_local_file(client, url):
    camera = Camera("rtsp://127.0.0.1/a")
    object.__setattr__(camera, "url", url)  # So that it is the server that refuses.
    with pytest.raises(InputError, match="must be rtsp://"):
        client.add_cameras("van", [camera])


def test_removing_what_is_not_there_is_an_error(client):
    with pytest.raises(NotFoundError):
        client.remove_cameras("no such van")


def test_a_live_segment_has_its_video_and_speed_until_its_driver_is_erased(cluster, client, steady):
    events = client.watch(SegmentFilter(vehicle_id="kept"))
    trip = client.add_cameras("kept", [Camera(steady[0])], driver_id="live-driver")
    client.add_speeds(trip.trip_id, [(0, 30), (30, 30), (60, 30)])
    segment = next(each.segment for each in events if each.kind == "ended" and each.segment.start_s > 7)
    with Database(cluster.settings).reading() as db:
        footage = Footage(db, Storage(cluster.settings, "videos"), trip)

    def has_ball():
        pictures = list(footage.pictures("cabin", segment.start_s - 1.5, segment.end_s + 2, 1, 160))
        return all(each is not None for each in pictures) and [each[48, 80, 1] < 40 for each in pictures]

    ball = eventually(has_ball, 20)
    assert (ball[0], ball[3], ball[-1], segment.top_speed_kmh) == (False, True, False, 30)
    client.erase(trip_id=trip.trip_id)
    (status,) = client.cameras("kept")
    assert client.erase(driver_id="live-driver").disconnected_vehicles == ("kept",)
    assert client.cameras("kept") == traces(cluster.settings.home, "live-driver", trip.trip_id, status.trip_id) == []


def test_a_camera_can_be_previewed_and_its_password_is_never_shown(steady, ball_bundle, tmp_path):
    options = ("--bundle", ball_bundle, "-o", tmp_path / "a.png")
    assert run("preview", steady[0], *options).stdout.startswith("cabin: Nothing is wrong")
    assert (tmp_path / "a.png").stat().st_size > 10_000
    wrong = refusal("preview", steady[0].replace(PASSWORD, "wrong"), *options)
    assert wrong == "error: camera cabin: the user name or password was refused"


def test_a_camera_keeps_its_drivers_side(client, silent):
    client.add_cameras("van", [Camera(silent, driver_side="right")])
    assert client.cameras("van")[0].camera.driver_side == "right"
