import json
import signal
import socket

import psutil
import pytest

from tests.support.commands import refusal, run, running
from tests.support.waiting import eventually


def gone(processes):
    return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_up_serves_until_it_is_stopped_and_leaves_no_process(settings, ball_bundle, ball_video, how):
    with running("up", "--bundle", ball_bundle, env=settings.to_environment()) as up:
        assert up.stdout.readline().startswith("ready")
        assert "already running" in refusal("up")
        # The client finds the ports through the home folder alone.
        assert json.loads(run("submit", ball_video, "--json").stdout)["segments"][0]["label"] == "red_ball"
        children = psutil.Process(up.pid).children(recursive=True)
        assert {"java", "redis-server"} <= {each.name().replace("valkey", "redis") for each in children}
        up.send_signal(how)
        assert up.wait(30) == (0 if how == signal.SIGTERM else -how)
        eventually(lambda: gone(children), 10)


def test_up_names_the_port_that_is_taken(settings):
    with socket.create_server(("127.0.0.1", settings.localization_port)):
        line = refusal("up", env=settings.to_environment())
    assert f"port {settings.localization_port} is taken" in line
    assert "CABINSCOPE_LOCALIZATION_PORT" in line


def test_demo_runs_from_any_folder_and_keeps_nothing(tmp_path, ball_bundle, ball_video):
    done = run("demo", ball_video, "--bundle", ball_bundle, cwd=tmp_path, env={"TMPDIR": str(tmp_path)})
    assert "0:04.0  0:08.0  red_ball" in done.stdout
    assert not list(tmp_path.glob("cabinscope*"))
    assert not (tmp_path / "home").exists()
