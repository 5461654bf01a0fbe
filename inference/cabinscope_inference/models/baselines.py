"""The networks that the DS3D paper compares with: R3D-18, R(2+1)D-18 and P3D-63."""

from itertools import cycle

from torch import Tensor, nn

from cabinscope_inference.models.blocks import Kernel, Residual, conv_norm, conv_norm_relu, pooled, stages


class SingleStream(nn.Module):
    def __init__(self, stem: nn.Module, body: nn.Module, features: int, classes: int) -> None:
        super().__init__()
        self.stem, self.body, self.head = stem, body, nn.Linear(features, classes)

    def forward(self, clips: Tensor) -> Tensor:
        """[B, 3, T, H, W] to logits [B, classes]."""
        logits: Tensor = self.head(pooled(self.body(self.stem(clips))))
        return logits


def r3d(classes: int, width: int = 64) -> SingleStream:
    """Every convolution is a full 3x3x3."""

    def block(inputs: int, outputs: int, stride: int) -> Residual:
        first, second = conv_norm_relu(inputs, outputs, (3, 3, 3), stride), conv_norm(outputs, outputs, (3, 3, 3))
        return Residual(nn.Sequential(first, second), inputs, outputs, stride)

    stem = conv_norm_relu(3, width, (3, 7, 7), (1, 2, 2))
    return SingleStream(stem, stages(block, width, [width << i for i in range(4)]), 8 * width, classes)


def r2plus1d(classes: int, width: int = 64) -> SingleStream:
    """Every convolution of R3D is split into one in space and one in time."""

    def block(inputs: int, outputs: int, stride: int) -> Residual:
        first = _factored(inputs, outputs, 3, (stride, stride, stride))
        mapping = nn.Sequential(first, nn.ReLU(inplace=True), _factored(outputs, outputs, 3, (1, 1, 1)))
        return Residual(mapping, inputs, outputs, stride)

    stem = _factored(3, width, 7, (1, 2, 2)).append(nn.ReLU(inplace=True))
    return SingleStream(stem, stages(block, width, [width << i for i in range(4)]), 8 * width, classes)


def _factored(inputs: int, outputs: int, side: int, stride: Kernel) -> nn.Sequential:
    # This many channels between the two give the pair the parameters of the 3 x side x side that it replaces.
    middle = 3 * side**2 * inputs * outputs // (side**2 * inputs + 3 * outputs)
    in_space = conv_norm_relu(inputs, middle, (1, side, side), (1, stride[1], stride[2]))
    return nn.Sequential(in_space, conv_norm(middle, outputs, (3, 1, 1), (stride[0], 1, 1)))


def p3d(classes: int, width: int = 64) -> SingleStream:
    """ResNet-50's bottlenecks, with the wirings A, B and C in turn."""
    body, inputs, wirings = nn.Sequential(), width, cycle("ABC")
    for stage, blocks in enumerate((3, 4, 6, 3)):
        inner = width << stage
        for block in range(blocks):
            stride = 2 if stage and not block else 1
            squeeze, expand = conv_norm_relu(inputs, inner, (1, 1, 1), stride), conv_norm(inner, 4 * inner, (1, 1, 1))
            nn.init.zeros_(expand.get_parameter("1.weight"))  # So deep a network learns sooner if it starts shallow.
            mapping = nn.Sequential(squeeze, _Pseudo3D(inner, next(wirings)), expand)
            body.append(Residual(mapping, inputs, 4 * inner, stride))
            inputs = 4 * inner
    stem = conv_norm_relu(3, width, (1, 7, 7), (1, 2, 2)).append(nn.MaxPool3d(3, stride=2, padding=1))
    return SingleStream(stem, body, inputs, classes)


class _Pseudo3D(nn.Module):
    """A: T(S(x)). B: S(x) + T(x). C: S(x) + T(S(x))."""

    def __init__(self, channels: int, wiring: str) -> None:
        super().__init__()
        self.wiring = wiring
        self.in_space = conv_norm_relu(channels, channels, (1, 3, 3))
        self.in_time = conv_norm_relu(channels, channels, (3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        s: Tensor = self.in_space(x)
        t: Tensor = self.in_time(x if self.wiring == "B" else s)
        return t if self.wiring == "A" else s + t
