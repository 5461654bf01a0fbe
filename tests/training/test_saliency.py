import pytest
import torch

from cabinscope_training.saliency import grad_cam_plus_plus


def test_the_map_equals_the_papers_equations_with_true_derivatives():
    torch.manual_seed(0)
    activations = torch.rand(3, 2, 4, 4, dtype=torch.float64, requires_grad=True)
    slope = 0.05 * torch.randn_like(activations)
    y = (slope * activations).sum().exp()
    (first,) = torch.autograd.grad(y, activations)
    second, third, a = first * slope, first * slope**2, activations.detach()
    alpha = second / (2 * second + a.sum(dim=(1, 2, 3), keepdim=True) * third)
    expected = ((alpha * first.relu()).sum(dim=(1, 2, 3), keepdim=True) * a).sum(dim=0).relu()
    assert (y.item() * grad_cam_plus_plus(a, slope)).numpy() == pytest.approx(expected.numpy())
