"""What can be checked of the deployment files without a container engine."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from cabinscope.cluster.roles import SERVICES, Role
from cabinscope_core.settings import Settings

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=[[], ["--profile", "gpu"]], ids=["cpu", "gpu"])
def services(program, request):
    command = [program("docker-compose"), *request.param, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


def test_compose_runs_each_role_once_with_the_command_that_up_uses(services):
    commands = [each["command"] for name, each in services.items() if name != "prometheus"]
    assert sorted(commands) == sorted(["serve", role] for role in Role)


def test_no_container_is_root_or_without_a_health_check(services):
    for service in services.values():
        assert service["user"] in ("10001", "nobody")
        assert service["healthcheck"]["test"]


def test_only_the_public_ports_are_published_and_only_on_loopback(services):
    published = {(port["host_ip"], port["target"]) for each in services.values() for port in each.get("ports", [])}
    assert published == {("127.0.0.1", port) for port in (50051, 50052, 8642, 9090)}


def test_the_containers_settings_are_ones_that_exist(services, monkeypatch):
    for name, value in services["ingest"]["environment"].items():
        monkeypatch.setenv(name, value)
    assert Settings.from_environment().redis_host in services


def test_probes_and_prometheus_use_each_services_port(services):
    ports = {role: str(getattr(Settings(), f"{role}_metrics_port")) for role in SERVICES}
    assert {role: services[role]["healthcheck"]["test"][-1] for role in SERVICES} == ports
    (job,) = yaml.safe_load((ROOT / "deploy" / "prometheus.yml").read_text())["scrape_configs"]
    assert dict(target.split(":") for target in job["static_configs"][0]["targets"]) == ports
