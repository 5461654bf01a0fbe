import pytest
import torch

from cabinscope_inference.models.blocks import Conv
from cabinscope_inference.models.ds3d import DS3D
from cabinscope_training.counting import count
from cabinscope_training.options import Architecture


@pytest.mark.parametrize(
    ("model", "millions"), [("ds3d", 11.81), ("r3d", 33.1), ("r2plus1d", 33.2), ("videomae", 86.2)]
)
def test_parameter_counts_are_the_published_ones(model, millions):
    assert count(Architecture(model)).parameters / 1e6 == pytest.approx(
        millions, abs=0.005 if model == "ds3d" else 0.12
    )


def test_each_stage_has_the_output_size_of_fig_3():
    with torch.device("meta"):
        network = DS3D(classes=6)
        for stream in (network.spatial, network.temporal):
            x = network.stem(torch.empty(1, 3, 16, 112, 112))
            sizes = [tuple((x := stage(x)).shape[1:]) for stage in stream]
            assert sizes == [(64, 16, 56, 56), (64, 8, 28, 28), (128, 4, 14, 14), (256, 2, 7, 7)]


@pytest.mark.parametrize("kernel", [(3, 3, 3), (5, 1, 1)])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("frames", [1, 2, 4, 8])
def test_bfloat16_gradients_match_float32_even_on_clips_shorter_than_the_kernel(kernel, stride, frames):
    torch.manual_seed(0)
    layer = Conv(64, 64, kernel, stride).to(memory_format=torch.channels_last_3d)
    x = torch.randn(4, 64, frames, 7, 7).contiguous(memory_format=torch.channels_last_3d)
    (exact,) = torch.autograd.grad(torch.nn.Conv3d.forward(layer, x).square().sum(), layer.weight)
    with torch.autocast("cpu", torch.bfloat16):
        (mixed,) = torch.autograd.grad(layer(x).float().square().sum(), layer.weight)
    assert (mixed - exact).norm() < 0.02 * exact.norm()
