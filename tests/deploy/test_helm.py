import subprocess
from pathlib import Path

import pytest
import yaml

from cabinscope_core.settings import PREFIX, Settings

CHART = Path(__file__).parents[2] / "deploy" / "helm"
VALUES = "image=example/cabinscope,secret=urls,tlsSecret=tls,autoscaling.enabled=true,cameraNetworks={192.0.2.0/24}"


@pytest.fixture(scope="module")
def rendered(program):
    subprocess.run([program("helm"), "lint", "--strict", CHART, "--set", VALUES], check=True)
    text = subprocess.check_output([program("helm"), "template", "fleet", CHART, "--set", VALUES])
    return {(each["kind"], each["metadata"]["name"]): each["spec"] for each in yaml.safe_load_all(text)}


@pytest.mark.parametrize("role", ["ingest", "inference", "fusion", "localization"])
def test_each_service_has_probes_limits_and_settings_that_exist(rendered, role):
    pod = rendered["Deployment", f"fleet-{role}"]["template"]["spec"]
    (container,) = pod["containers"]
    assert pod["securityContext"]["runAsNonRoot"]
    assert (container["args"], container["readinessProbe"]["httpGet"]["path"]) == (["serve", role], "/ready")
    assert container["ports"][0]["containerPort"] == getattr(Settings(), f"{role}_metrics_port")
    assert container["resources"]["limits"]["memory"]
    names = {each["name"].removeprefix(PREFIX).lower() for each in container["env"]}
    assert names <= Settings.model_fields.keys()
    assert ("tls_cert" in names) == (("Service", f"fleet-{role}") in rendered) == (role in ("ingest", "localization"))


def test_torchserve_has_the_gpu_and_stays_on_its_pods_loopback(rendered):
    (sidecar,) = rendered["Deployment", "fleet-inference"]["template"]["spec"]["initContainers"]
    assert sidecar["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert {"name": "CABINSCOPE_LISTEN_HOST", "value": "127.0.0.1"} in sidecar["env"]


def test_inference_scales_on_backlog_and_only_ingest_reaches_cameras(rendered):
    assert "cabinscope_backlog_clips" in rendered["ScaledObject", "fleet-inference"]["triggers"][0]["metadata"]["query"]
    cameras = rendered["NetworkPolicy", "fleet-cameras"]
    assert cameras["podSelector"]["matchLabels"]["app.kubernetes.io/component"] == "ingest"
    assert cameras["egress"] == [{"to": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]}]


def test_the_review_page_is_served_over_tls(rendered):
    (container,) = rendered["Deployment", "fleet-review"]["template"]["spec"]["containers"]
    assert "CABINSCOPE_TLS_CERT" in [each["name"] for each in container["env"]]
    assert rendered["Service", "fleet-review"]["ports"][0]["port"] == Settings().review_port
