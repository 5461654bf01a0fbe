"""Linear layers that OpenVINO runs in INT8, with no calibration: each token is scaled by its own largest value.

A few channels of a transformer are far larger than the rest, and would leave the others few levels. So, as in QuaRot
(Ashkboos et al., 2024), inputs and weights first go through the same Hadamard rotation, which spreads them out.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

LEVELS = 127
WEIGHT_LEVELS = 63
"""Without VNNI a processor adds pairs of products in 16 bits, which weights of 8 bits could silently overflow."""
BLOCK = 32
"""Channels that are rotated together."""


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.rotation = torch.ones(1, 1)
        while len(self.rotation) < BLOCK and layer.in_features % (2 * len(self.rotation)) == 0:
            self.rotation = torch.kron(self.rotation, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5)
        self.weight, self.bias = self._rotated(layer.weight.detach()), layer.bias
        self.weight_step = _step(self.weight, WEIGHT_LEVELS)[:, 0]
        self.zeros = torch.zeros(layer.out_features, dtype=torch.int32)

    def forward(self, x: Tensor) -> Tensor:
        step = _step(x := self._rotated(x), LEVELS)
        levels = torch.fake_quantize_per_tensor_affine(x / step, 1.0, 0, -LEVELS - 1, LEVELS)
        weight = torch.fake_quantize_per_channel_affine(
            self.weight, self.weight_step, self.zeros, 0, -WEIGHT_LEVELS, WEIGHT_LEVELS
        )
        output: Tensor = linear(levels, weight) * step
        return output if self.bias is None else output + self.bias

    def _rotated(self, x: Tensor) -> Tensor:
        return torch.matmul(x.unflatten(-1, (-1, len(self.rotation))), self.rotation).flatten(-2)


def to_int8(network: nn.Module) -> None:
    """Replace each linear layer in a network."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child))


def _step(rows: Tensor, levels: int) -> Tensor:
    return rows.abs().amax(dim=-1, keepdim=True).clamp(min=1e-6) / levels
