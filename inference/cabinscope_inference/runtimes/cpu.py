"""Runs a network in OpenVINO, in bfloat16 where the processor has it. Only conversion needs torch."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import openvino
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

VERSION: str = openvino.__version__
_FILE = "network.xml"


def convert(network: "torch.nn.Module", shape: Sequence[int], folder: Path) -> None:
    """Write the network, for one clip of this shape, into `folder`."""
    import torch

    example = torch.zeros(1, *shape, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):  # The tracer warns of constants that are meant to be.
        converted = openvino.convert_model(network.eval(), example_input=example, input=[list(example.shape)])
    openvino.save_model(converted, folder / _FILE)


class OpenVinoRuntime:
    """Each clip runs alone on a core. That costs no more than a batch, and no clip can sway another's score."""

    def __init__(self, folder: Path) -> None:
        options = {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}
        self._queue = openvino.AsyncInferQueue(openvino.Core().compile_model(folder / _FILE, "CPU", options))

    def __call__(self, clips: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        outputs: dict[int, NDArray[np.float32]] = {}

        def collect(request: openvino.InferRequest, index: int) -> None:
            outputs[index] = request.get_output_tensor().data[0].copy()

        self._queue.set_callback(collect)
        for index, clip in enumerate(clips):
            self._queue.start_async(clip[None], index)
        self._queue.wait_all()
        return np.stack([outputs[index] for index in range(len(clips))])
