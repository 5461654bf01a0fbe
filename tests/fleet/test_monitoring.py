import json
import re
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import yaml

from cabinscope.cluster.roles import SERVICES
from tests.fleet.conftest import free_ports, once_up, server
from tests.support.waiting import eventually

pytestmark = pytest.mark.fleet

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_the_alerts_fire_when_they_should(program):
    for arguments in (("check", "config", "prometheus.yml"), ("test", "rules", "alerts_test.yml")):
        done = subprocess.run([program("promtool"), *arguments], cwd=DEPLOY, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_a_real_prometheus_has_every_metric_that_the_alerts_and_the_dashboard_use(
    program, cluster, client, ball_video, tmp_path
):
    client.submit(ball_video)
    config = yaml.safe_load((DEPLOY / "prometheus.yml").read_text())
    config |= {"global": {"scrape_interval": "500ms"}, "rule_files": [str(DEPLOY / "alerts.yml")]}
    targets = [f"127.0.0.1:{getattr(cluster.settings, f'{role}_metrics_port')}" for role in SERVICES]
    config["scrape_configs"][0]["static_configs"] = [{"targets": targets}]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    (port,) = free_ports(1)

    def query(text):
        url = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': text})}"
        return json.load(urllib.request.urlopen(url))["data"]["result"]

    flags = ("--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}")
    with server(program("prometheus"), *flags, cwd=tmp_path):
        once_up(lambda: query("up"))
        eventually(lambda: len(query("up == 1")) == len(SERVICES))
        dashboard = (DEPLOY / "dashboard.json").read_text()
        for name in set(re.findall(r"cabinscope_\w+", dashboard + (DEPLOY / "alerts.yml").read_text())):
            assert query(name), name
        for panel in json.loads(dashboard)["panels"]:
            eventually(lambda panel=panel: query(panel["targets"][0]["expr"]), 10)
