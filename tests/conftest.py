import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import hypothesis
import numpy as np
import pytest
import redis

from cabinscope.client import Client
from cabinscope.cluster import redis_server
from cabinscope.cluster.addresses import PORTS, with_ports
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.bus import Bus
from cabinscope_core.settings import Settings
from cabinscope_training.fitting import fit
from cabinscope_training.scores import labelled_scores
from tests.support import bundles, videos
from tests.support.waiting import eventually

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis.settings.load_profile("seeded")


def _missing(what):
    """What a developer's machine may lack, CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CABINSCOPE_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def eval_data():
    folder = os.environ.get("CABINSCOPE_EVAL_DATA")
    return Path(folder).absolute() if folder else pytest.skip("CABINSCOPE_EVAL_DATA is not set")


@pytest.fixture(scope="session")
def program():
    """Finds a program on PATH."""
    return lambda name: shutil.which(name) or _missing(name)


@pytest.fixture
def settings():
    return with_ports(Settings.from_environment(), PORTS)


@pytest.fixture
def bus(settings):
    """On a real Redis of its own."""
    folder = settings.inside_home("redis")
    connected = Bus(settings)

    def answers():
        try:
            return connected.redis.ping()
        except redis.ConnectionError:
            return False

    with subprocess.Popen(redis_server.prepare(settings, folder), cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(answers)
            yield connected
        finally:
            server.kill()


@pytest.fixture(scope="session")
def ball_bundle(tmp_path_factory):
    return bundles.ball_bundle(tmp_path_factory.mktemp("bundles") / "ball")


@pytest.fixture(scope="session")
def ball_video(tmp_path_factory):
    """12 s, with the ball from 4 s to 8 s."""
    return videos.write(tmp_path_factory.mktemp("videos") / "ball.mp4", 12, draw=videos.ball_scene((4, 8)))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, ball_bundle):
    """Real Redis, TorchServe and services, on the ball bundle."""
    settings = Settings.from_environment(home=tmp_path_factory.mktemp("cluster"), bundle=str(ball_bundle))
    with Cluster(settings, any_ports=True) as running:
        yield running
        queue = Bus(running.settings).redis
        eventually(lambda: not any(queue.type(key) != b"stream" or queue.xlen(key) for key in queue.scan_iter()), 10)


@pytest.fixture
def client(cluster):
    with Client(*cluster.addresses) as connected:
        yield connected


@pytest.fixture(scope="session")
def ball_data(tmp_path_factory):
    """A data folder of three drivers, `d1` to `d3`."""
    folder, rows = tmp_path_factory.mktemp("data"), ["recording,driver,label,start_s,end_s"]
    for start_s in (1, 2, 3):
        videos.write(folder / f"r{start_s}.mp4", 8, draw=videos.ball_scene((start_s, start_s + 4)))
        rows.append(f"r{start_s},d{start_s},ball,{start_s},{start_s + 4}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def own_cache(monkeypatch):
    """For models that no later run will want, so that they do not fill the real cache."""
    real = Settings.from_environment().cache
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{Path(redis_server.program(real)).parent}")
        monkeypatch.setenv("CABINSCOPE_CACHE", folder)
        yield


@pytest.fixture(scope="session")
def score_data(tmp_path_factory):
    """Noisy scores of four drivers, `d0` to `d3`, from a good view and a blurred one."""
    folder, random = tmp_path_factory.mktemp("scores"), np.random.default_rng(0)
    rows = ["recording,driver,label,start_s,end_s"]
    for driver in range(4):
        script = ""
        for label in random.integers(1, 3, 30):
            script += "0" * random.integers(5, 20)
            length = random.integers(2, 20)
            rows.append(f"r{driver},d{driver},{bundles.LABELS[label]},{len(script)},{len(script) + length}")
            script += str(label) * length
        views = {
            view: [each.distribution for each in bundles.windows(script + "0" * 9, certainty=certainty, noise=random)]
            for view, certainty in (("cabin", 0.8), ("blurred", 0.45))
        }
        np.savez(folder / f"r{driver}.npz", labels=bundles.LABELS, hop_s=1.0, **views)
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def fitted(score_data):
    """On all of those drivers but `d0`."""
    dataset, scores = labelled_scores(score_data, None, None, None)
    return fit(dataset.without(["d0"]), scores, 0, lambda *_: None)[0]
