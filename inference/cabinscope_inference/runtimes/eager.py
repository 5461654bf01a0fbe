"""Runs a network in torch. This is the CUDA runtime; on a CPU it is the float32 reference."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray


class TorchRuntime:
    def __init__(self, network: torch.nn.Module, device: str) -> None:
        self._device = torch.device(device)
        self._network = network.eval().to(self._device)
        self._bfloat16 = self._device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

    def __call__(self, clips: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        # Frames cross the bus as uint8, a quarter of the bytes, and the network normalises them there.
        frames = torch.from_numpy(np.stack(clips)).to(self._device)
        with torch.inference_mode(), torch.autocast(self._device.type, torch.bfloat16, self._bfloat16):
            output: NDArray[np.float32] = self._network(frames).float().cpu().numpy()
        return output
