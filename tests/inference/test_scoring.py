import subprocess
import sys

import numpy as np
import pytest
import torch

from cabinscope_core.bundle import Bundle
from cabinscope_core.results import Reason
from cabinscope_core.settings import Settings
from cabinscope_core.windows import Clip, Source
from cabinscope_inference.loading import model_keys
from cabinscope_inference.scoring import InProcessScorer, Request, score_clips
from cabinscope_inference.torchserve.scorer import TorchServeScorer
from tests.support import videos


def frames(index):
    return np.pad(videos.ball_scene((0, 0.2))(index), ((64, 64), (32, 32), (0, 0)), "edge")[None]


@pytest.fixture(scope="module")
def bundle(ball_bundle):
    return Bundle.open(ball_bundle)


@pytest.fixture(scope="module")
def requests(bundle):
    return [Request(model_keys(bundle)[0], frames(index)) for index in range(4)]


def in_process(bundle, device="cpu"):
    return InProcessScorer(bundle, device, Settings.from_environment().cache)


def torchserve(cluster):
    return TorchServeScorer("127.0.0.1", cluster.settings.torchserve_port)


def test_torchserve_gives_the_scores_of_the_in_process_scorer(cluster, bundle, requests):
    served = torchserve(cluster).score(requests)
    np.testing.assert_allclose(served, in_process(bundle).score(requests), atol=0.02 * torch.cuda.is_available())
    assert np.argmax(served, axis=1).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("device", ["cpu:0", "cuda"])
def test_torch_agrees_with_openvino(bundle, requests, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    np.testing.assert_allclose(
        in_process(bundle, device).score(requests), in_process(bundle).score(requests), atol=0.05
    )


def test_a_clip_that_the_model_fails_on_is_unobserved_and_spares_its_batch(cluster, bundle):
    pictures = [frames(0), frames(0)[:, :9], frames(3)]
    clips = [(bundle, Clip("starter", i, {Source("picture", "cabin"): each})) for i, each in enumerate(pictures)]
    scored = score_clips(clips, torchserve(cluster))
    assert [(len(each.probabilities), each.reason) for each in scored] == [
        (1, None),
        (0, Reason.MODEL_ERROR),
        (1, None),
    ]


def test_the_models_and_their_cuda_runtime_import_nothing_else_of_ours():
    code = """
import importlib, pkgutil, sys
import cabinscope_inference.models as models, cabinscope_inference.runtimes.cuda
for module in pkgutil.iter_modules(models.__path__):
    importlib.import_module(f"{models.__name__}.{module.name}")
print([name for name in ("cabinscope_core", "openvino", "grpc", "redis", "av") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_openvino_cannot_report_home():
    from openvino.tools.ovc import telemetry_utils

    assert telemetry_utils.tm.__name__.endswith("telemetry_stub")


def test_the_first_batch_does_not_deadlock_beside_a_busy_thread():
    """Each try needs a new process. Unguarded, about two in five hang."""
    code = """
import sys, threading, numpy as np
from cabinscope_core.bundle import Bundle
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import clip_shape, load_model, model_keys
key = model_keys(bundle := Bundle.open("simulated"))[0]
model = load_model(bundle, key, "cpu", Settings.from_environment().cache)
sys.setswitchinterval(1e-5)
scoring = threading.Thread(target=lambda: print(len(model([np.zeros(clip_shape(bundle, key), np.uint8)] * 4))))
scoring.start()
while scoring.is_alive():
    np.ones(2000).copy()
"""
    for _ in range(8):
        assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "4\n"
