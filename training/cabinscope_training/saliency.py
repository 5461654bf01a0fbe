"""Grad-CAM++ for the two streams of a DS3D model (Eq. 7-12 of its paper)."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import interpolate, relu

from cabinscope_core.windows import Floats, Pixels
from cabinscope_inference.models.classifier import Classifier
from cabinscope_inference.models.ds3d import CONV3, DS3D


class Saliency(NamedTuple):
    """`maps` has [T, H, W] for each stream, from 0 to 1, at the size of the clip."""

    label: int
    probability: float
    maps: dict[str, Floats]


def grad_cam_plus_plus(activations: Tensor, gradients: Tensor) -> Tensor:
    """The map M [T, H, W].

    activations: A [K, T, H, W]
    gradients:   g = dS/dA [K, T, H, W], for the class's logit S

    With Y = exp(S) and S piecewise linear in A, the nth derivative of Y is Y g^n. Y cancels in Eq. 11, and only
    scales the map in Eq. 12.
    """
    total = activations.sum(dim=(1, 2, 3), keepdim=True)
    alpha = (gradients**2 / (2 * gradients**2 + total * gradients**3)).nan_to_num(0, 0, 0)  # Eq. 11
    weights = (alpha * relu(gradients)).sum(dim=(1, 2, 3), keepdim=True)  # Eq. 9 and 12
    return relu((weights * activations).sum(dim=0))  # Eq. 8


def saliency(network: Classifier, clip: Pixels, label: int | None = None) -> Saliency:
    """Where each stream's Conv3 finds evidence of a label, by default the likeliest."""
    assert isinstance(network.body, DS3D)
    streams = {"spatial": network.body.spatial, "temporal": network.body.temporal}
    outputs: list[Tensor] = []
    hooks = [
        each[CONV3].register_forward_hook(lambda _, __, output: outputs.append(output)) for each in streams.values()
    ]
    logits = network(torch.tensor(clip[None]))[0]
    for hook in hooks:
        hook.remove()
    label = int(logits.argmax()) if label is None else label
    maps = {}
    for name, output, gradient in zip(streams, outputs, torch.autograd.grad(logits[label], outputs), strict=True):
        coarse = grad_cam_plus_plus(output.detach()[0], gradient[0])
        fine = interpolate(coarse[None, None], clip.shape[:3], mode="trilinear")[0, 0]
        maps[name] = (fine / fine.max().clamp(min=1e-30)).numpy()
    return Saliency(label, float(logits.detach().softmax(dim=0)[label]), maps)
