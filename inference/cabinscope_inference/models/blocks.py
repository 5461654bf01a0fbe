"""The parts that the 3D residual networks share. Tensors are [B, C, T, H, W]."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn
from torch.nn.functional import conv3d, pad, relu

Kernel = tuple[int, int, int]
MakeBlock = Callable[[int, int, int], nn.Module]
"""Takes the channels in, the channels out and the stride."""


class Conv(nn.Conv3d):
    """Keeps the size of its input, apart from the stride."""

    def __init__(self, inputs: int, outputs: int, kernel: Kernel, stride: Kernel | int = 1) -> None:
        time, height, width = kernel
        super().__init__(inputs, outputs, kernel, stride, (time // 2, height // 2, width // 2), bias=False)

    def forward(self, x: Tensor) -> Tensor:
        time, height, width = (side // 2 for side in self.kernel_size)
        if not time or x.shape[2] > self.kernel_size[0]:
            return super().forward(x)
        # On a CPU in bfloat16, torch gets the weight gradients wrong if the layer pads so short a clip itself.
        return conv3d(pad(x, (0, 0, 0, 0, time, time)), self.weight, None, self.stride, (0, height, width))


def conv_norm(inputs: int, outputs: int, kernel: Kernel, stride: Kernel | int = 1) -> nn.Sequential:
    return nn.Sequential(Conv(inputs, outputs, kernel, stride), nn.BatchNorm3d(outputs))


def conv_norm_relu(inputs: int, outputs: int, kernel: Kernel, stride: Kernel | int = 1) -> nn.Sequential:
    return conv_norm(inputs, outputs, kernel, stride).append(nn.ReLU(inplace=True))


class Residual(nn.Module):
    """Eq. 1 of the DS3D paper: x' = F(x) + x, with a 1x1x1 shortcut where the shape changes."""

    def __init__(self, mapping: nn.Module, inputs: int, outputs: int, stride: Kernel | int) -> None:
        super().__init__()
        self.mapping = mapping
        same_shape = inputs == outputs and stride in (1, (1, 1, 1))
        self.shortcut = nn.Identity() if same_shape else conv_norm(inputs, outputs, (1, 1, 1), stride)

    def forward(self, x: Tensor) -> Tensor:
        return relu(self.mapping(x) + self.shortcut(x), inplace=True)


def stages(make_block: MakeBlock, inputs: int, widths: Sequence[int]) -> nn.Sequential:
    """Conv2 to Conv5, of two blocks each. Every stage but the first halves time, height and width."""
    built = nn.Sequential()
    for index, width in enumerate(widths):
        built.append(nn.Sequential(make_block(inputs, width, 2 if index else 1), make_block(width, width, 1)))
        inputs = width
    return built


def pooled(x: Tensor) -> Tensor:
    return x.mean(dim=(2, 3, 4))
