import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.bundle import Bundle
from cabinscope_core.manifest import Engagement
from cabinscope_core.results import Reason
from cabinscope_core.windows import Clip, Source
from cabinscope_fusion.rules import fuse
from cabinscope_inference.models.classifier import Classifier
from cabinscope_inference.models.int8 import Int8Linear
from cabinscope_inference.models.tubelets import merge_runs, run_starts
from cabinscope_inference.models.videomae import VideoMae
from cabinscope_inference.runtimes import cpu
from cabinscope_inference.runtimes.cuda import TorchRuntime
from cabinscope_inference.scoring import score_clips

SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64, "patch_size": 8}


def videomae(drop_below):
    torch.manual_seed(0)
    return VideoMae(3, 8, 32, drop_below, initializer_range=0.2, **SHAPE).eval()


def clips(*moving_rows):
    """Noise that stands still below a row."""
    made = np.random.default_rng(0).integers(0, 256, (len(moving_rows), 8, 32, 32, 3), np.uint8)
    for clip, rows in zip(made, moving_rows, strict=True):
        clip[:, rows:] = clip[0, rows:]
    return made


def normalised(frames):
    return torch.tensor(frames).permute(0, 4, 1, 2, 3) / 64 - 2


def test_with_every_tubelet_the_logits_are_those_of_transformers():
    x, model = normalised(clips(32, 8)), videomae(0)
    torch.testing.assert_close(model(x), model.transformer(pixel_values=x.transpose(1, 2)).logits, atol=1e-4, rtol=0)


def test_merging_tokens_that_are_equal_changes_nothing():
    x, dense, merging = normalised(clips(8, 24, 0)), videomae(0), videomae(0.1)
    for model in (dense, merging):
        model.positions = model.positions[:, :16].repeat(1, 4, 1)  # The same at every step.
    assert (merging.tokenize(x)[1] > 0).sum(dim=1).tolist() == [16 + 3 * 4, 16 + 3 * 12, 16]
    torch.testing.assert_close(merging(x), dense(x), atol=1e-4, rtol=0)


def test_a_slow_drift_ends_a_run():
    tubelets = 0.06 * torch.arange(5.0).view(1, 5, 1, 1)
    assert run_starts(tubelets, 0.1).flatten().tolist() == [True, False, True, False, True]


@given(st.integers(0, 10_000), st.floats(0, 2))
def test_runs_keep_the_count_and_the_sum_of_their_tokens(seed, threshold):
    tubelets = torch.randn(3, 4, 5, 2, generator=torch.Generator().manual_seed(seed))
    tokens, lengths = merge_runs(tubelets.flatten(1, 2), run_starts(tubelets, threshold))
    assert lengths.sum(dim=1).tolist() == [20] * 3
    torch.testing.assert_close((tokens * lengths[..., None]).sum(dim=1), tubelets.sum(dim=(1, 2)))


@pytest.mark.fleet
def test_openvino_and_a_compiled_batch_drop_as_a_lone_eager_clip_does(tmp_path, monkeypatch):
    network, frames = Classifier(videomae(0.1), [0.5] * 3, [0.25] * 3), list(clips(8, 32, 0, 16))
    alone = np.concatenate([TorchRuntime(network, "cpu")([each]) for each in frames])
    cpu.convert(network, frames[0].shape, tmp_path)
    np.testing.assert_allclose(cpu.OpenVinoRuntime(tmp_path)(frames), alone, atol=0.15)
    graphs, compile_with = [], torch.compile

    def backend(graph, _):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", lambda model, **options: compile_with(model, backend=backend, **options))
    (runtime := TorchRuntime(network, "cpu")).compile(frames[0].shape)
    warmed = len(graphs)
    np.testing.assert_allclose([*runtime(frames[:3]), *runtime(frames[3:])], alone, atol=1e-4)
    assert 0 < warmed == len(graphs), "a live clip would wait for the compiler"


def test_int8_without_calibration_survives_a_channel_far_larger_than_the_rest():
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(96, 8), torch.randn(50, 96) * torch.logspace(-2, 2, 50)[:, None]
    x[:, 5] *= 30
    error = (Int8Linear(layer)(x) - layer(x)).norm(dim=1) / layer(x).norm(dim=1)
    assert error.max() < 0.04


def test_int8_sums_do_not_overflow_on_a_processor_without_vnni(tmp_path):
    layer = torch.nn.Linear(63, 8)  # An odd width is not rotated, so every product is the largest that there can be.
    layer.weight.data[:] = 1
    network = Classifier(torch.nn.Sequential(torch.nn.Flatten(2), Int8Linear(layer)), [0] * 3, [1] * 3)
    cpu.convert(network, (1, 7, 9, 3), tmp_path)
    code = """
import sys, pathlib, numpy
from cabinscope_inference.runtimes import cpu
print(cpu.OpenVinoRuntime(pathlib.Path(sys.argv[1]))([numpy.full((1, 7, 9, 3), 255, "uint8")])[0, 0, 0])
"""
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], env=older)
    assert float(printed) == pytest.approx(63 + layer.bias[0].item(), abs=0.5)


@pytest.mark.parametrize(
    ("p_e", "ran", "reason"),
    [
        ((0.9, 0.1), ["engagement", "da"], None),
        ((0.1, 0.9), ["engagement", "nda"], None),
        ((0.8, 0.2), ["engagement", "da", "nda"], None),
        (None, ["engagement"], Reason.MODEL_ERROR),
    ],
)
def test_a_branch_runs_only_if_engagement_leaves_it_weight(p_e, ran, reason):
    bundle, asked = Bundle.open("simulated"), []
    track = bundle.tracks["engagement"].model_copy(update={"fusion": Engagement(skip_below=0.15)})

    class Scorer:
        def score(self, requests):
            asked.extend(names := [each.key.model for each in requests])
            first = {name: np.eye(len(spec.labels), dtype=np.float32)[0] for name, spec in track.models.items()}
            return [(first | {"engagement": np.float32(p_e) if p_e else Reason.MODEL_ERROR})[name] for name in names]

    frames = {Source(name, feed.view): np.zeros(feed.shape, np.uint8) for name, feed in track.feeds.items()}
    (scores,) = score_clips([(bundle.changed(tracks={"engagement": track}), Clip("engagement", 0, frames))], Scorer())
    fused = fuse(scores, track)
    assert (asked, fused.reason) == (ran, reason)
    if p_e:
        assert (fused.distribution.sum(), fused.distribution.max()) == pytest.approx((1, max(p_e)))
