"""Runs a network in torch. This is the CUDA runtime, and on any device the float32 reference."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

CHUNK = 32
"""Clips that run together. The next ones are uploaded meanwhile."""


class TorchRuntime:
    def __init__(self, network: torch.nn.Module, device: str, *, float32: bool = False) -> None:
        self._device = torch.device(device)
        self._network: Callable[[torch.Tensor], torch.Tensor] = network.eval().to(self._device)
        self._is_cuda = self._device.type == "cuda"
        self._bfloat16 = not float32 and self._is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)

    def compile(self, shape: Sequence[int]) -> None:
        """Takes a minute or so, which pays in a server. Where torch cannot compile, it logs why and stays eager."""
        torch._dynamo.config.suppress_errors = True
        self._network = torch.compile(self._network, dynamic=True)
        noise = np.random.default_rng(0).integers(0, 256, (5, *shape), np.uint8)
        noise[:, noise.shape[1] // 2 :] = 0  # Some tubelets repeat, as they will in use.
        for count in (5, 1):  # A batch of one gets code of its own.
            self(list(noise[:count]))

    def __call__(self, clips: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        with torch.inference_mode(), torch.autocast(self._device.type, torch.bfloat16, self._bfloat16):
            outputs = [self._network(self._upload(clips[at : at + CHUNK])) for at in range(0, len(clips), CHUNK)]
        output: NDArray[np.float32] = torch.cat(outputs).float().cpu().numpy()
        return output

    def _upload(self, clips: Sequence[NDArray[np.uint8]]) -> torch.Tensor:
        """As uint8, a quarter of the bytes: the network normalises its own input."""
        frames = torch.empty(len(clips), *clips[0].shape, dtype=torch.uint8, pin_memory=self._is_cuda)
        np.stack(clips, out=frames.numpy())
        return frames.to(self._device, non_blocking=True)
