"""Ways to run a network: OpenVINO on a CPU, torch on a GPU."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Runtime(Protocol):
    def __call__(self, clips: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """The network's output [B, D] for B clips [T, H, W, 3]."""
