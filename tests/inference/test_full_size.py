"""All six models at the papers' sizes. Their weights are random: these tests compare routes, not results."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.bundle import weights_name, write_bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.manifest import Manifest
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import choose_device, clip_shape, model_keys
from cabinscope_inference.networks import trained, untrained
from cabinscope_inference.runtimes.eager import TorchRuntime
from cabinscope_inference.scoring import InProcessScorer, Request
from cabinscope_inference.torchserve.handler import Handler
from cabinscope_inference.torchserve.launcher import write_archive
from cabinscope_inference.torchserve.scorer import TorchServeScorer
from cabinscope_training.presets import AI_CITY_LABELS, DRIVING_ACTIVITIES, NON_DRIVING_ACTIVITIES

VIEWS = ("dash", "rear", "right")
DS3D_FEED, VIDEOMAE_FEED = {"size": 112, "frames": 16, "step_s": 1 / 30}, {"size": 224, "frames": 16, "step_s": 4 / 30}
TRACKS = {
    "engagement": {
        "background": ["driving"],
        "fusion": {"rule": "engagement"},
        "feeds": {"face": DS3D_FEED | {"view": "dash", "follow_face": True}, "hands": DS3D_FEED | {"view": "rear"}},
        "models": {
            "engagement": {"architecture": "ds3d", "feed": "face", "labels": ["da", "nda"]},
            "da": {"architecture": "ds3d", "feed": "hands", "labels": DRIVING_ACTIVITIES},
            "nda": {"architecture": "ds3d", "feed": "hands", "labels": NON_DRIVING_ACTIVITIES},
        },
    },
    "distraction": {
        "background": ["normal"],
        "feeds": {view: VIDEOMAE_FEED | {"view": view} for view in VIEWS},
        "models": {view: {"architecture": "videomae", "feed": view, "labels": AI_CITY_LABELS} for view in VIEWS},
    },
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder, manifest = tmp_path_factory.mktemp("full"), Manifest(format=1, name="full", licence="none", tracks=TRACKS)
    torch.manual_seed(0)
    for name, track in manifest.tracks.items():
        for model, spec in track.models.items():
            save_file(untrained(spec, track.feeds[spec.feed]).state_dict(), folder / weights_name(name, model))
    return write_bundle(manifest, folder / "bundle", [folder])


@pytest.fixture(scope="module")
def requests(bundle):
    random = np.random.default_rng(0)
    return [Request(key, random.integers(0, 256, clip_shape(bundle, key), np.uint8)) for key in model_keys(bundle)]


def reference(bundle, request):
    logits = TorchRuntime(trained(bundle, request.key.track, request.key.model), "cpu")([request.frames])[0]
    return torch.tensor(logits).softmax(dim=0).numpy()


@pytest.mark.timeout(480)
def test_torchserve_hosts_all_six_and_matches_the_in_process_scores(bundle, requests, own_cache):
    settings = Settings.from_environment(bundle=str(bundle.folder))
    with Cluster(settings, any_ports=True) as cluster:
        served = TorchServeScorer("127.0.0.1", cluster.settings.torchserve_port).score(requests)
    device = choose_device(settings.device)
    for theirs, ours in zip(served, InProcessScorer(bundle, device, settings.cache).score(requests), strict=True):
        np.testing.assert_allclose(theirs, ours, atol=0 if device == "cpu" else 0.01)
    assert [len(each) for each in served] == [2, 2, 4, 16, 16, 16]
    for index in (2, 3):
        np.testing.assert_allclose(served[index], reference(bundle, requests[index]), atol=0.01)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_handlers_cuda_scores_match_the_cpus(bundle, requests, monkeypatch, tmp_path):
    monkeypatch.setenv("CABINSCOPE_DEVICE", "cuda")
    settings = Settings.from_environment(bundle=str(bundle.folder))
    BundleStore(settings).add(bundle)
    for request in requests:
        handler, archive = Handler(), write_archive(tmp_path, request.key)
        handler.initialize(SimpleNamespace(system_properties={"model_dir": archive, "gpu_id": 0}))
        (answer,) = handler.handle([{"frames": bytearray(request.frames.tobytes())}], None)
        np.testing.assert_allclose(np.frombuffer(answer, np.float32), reference(bundle, request), atol=0.02)
