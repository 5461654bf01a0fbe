"""All six models at the papers' sizes. Their weights are random: these tests compare routes, not results."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import choose_device, clip_shape, model_keys
from cabinscope_inference.networks import trained
from cabinscope_inference.runtimes.cuda import TorchRuntime
from cabinscope_inference.scoring import InProcessScorer, Request
from cabinscope_inference.torchserve.handler import Handler
from cabinscope_inference.torchserve.launcher import write_archive
from cabinscope_inference.torchserve.scorer import TorchServeScorer
from tests.support.full_size import full_size_bundle


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return full_size_bundle(tmp_path_factory.mktemp("full"))


@pytest.fixture(scope="module")
def requests(bundle):
    random = np.random.default_rng(0)
    return [Request(key, random.integers(0, 256, clip_shape(bundle, key), np.uint8)) for key in model_keys(bundle)]


def reference(bundle, request):
    logits = TorchRuntime(trained(bundle, request.key.track, request.key.model), "cpu")([request.frames])[0]
    return torch.tensor(logits).softmax(dim=0).numpy()


@pytest.mark.timeout(480)
@pytest.mark.fleet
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
