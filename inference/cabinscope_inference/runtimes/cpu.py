"""Runs a network in OpenVINO, in bfloat16 where the processor has it. Only conversion needs torch."""

import functools
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import openvino
from filelock import FileLock
from numpy.typing import NDArray
from openvino import opset13
from safetensors.numpy import load_file, save_file

if TYPE_CHECKING:
    import torch

VERSION: str = openvino.__version__
FILES = ("network.xml", "network.bin")


def traced(network: "torch.nn.Module", shape: Sequence[int]) -> openvino.Model:
    """The network for one clip of this shape."""
    import torch

    example = torch.zeros(1, *shape, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):  # The tracer warns of constants that are meant to be.
        return openvino.convert_model(network.eval(), example_input=example, input=[list(example.shape)])


def convert(network: "torch.nn.Module", shape: Sequence[int], folder: Path) -> None:
    openvino.save_model(traced(network, shape), folder / FILES[0])


def pack(folder: Path, path: Path) -> None:
    """A converted network as one file, of the only kind that a bundle holds."""
    save_file({name: np.fromfile(folder / name, np.uint8) for name in FILES}, path)


def unpack(path: Path, folder: Path) -> None:
    parts = load_file(path)
    for name in FILES:
        parts[name].tofile(folder / name)


@functools.cache
def _set_up_bindings() -> None:
    """OpenVINO's bindings set themselves up in their first inference, and deadlock if two threads make it at once."""
    value = opset13.parameter([1], np.uint8)
    trivial = openvino.Model([opset13.convert(value, np.float32)], [value])
    openvino.Core().compile_model(trivial, "CPU").create_infer_request().infer(np.zeros(1, np.uint8))


class OpenVinoRuntime:
    """Each clip runs alone on a core. That costs no more than a batch, and no clip can sway another's score."""

    def __init__(self, folder: Path) -> None:
        core = openvino.Core()
        # What it compiles is kept, which halves the next start. That holds only for the same instructions.
        kept = folder / "-".join(core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")).lower()
        options = {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False, "CACHE_DIR": str(kept)}
        with FileLock(folder / "compiling.lock"):
            self._compiled = core.compile_model(folder / FILES[0], "CPU", options)
        # OpenVINO's own AsyncInferQueue hangs for good once it has refused an input.
        self._threads = ThreadPoolExecutor(self._compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"))
        self._own = threading.local()
        _set_up_bindings()

    def __call__(self, clips: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        return np.concatenate(list(self._threads.map(self._run, clips)))

    def _run(self, clip: NDArray[np.uint8]) -> NDArray[np.float32]:
        if not hasattr(self._own, "request"):
            self._own.request = self._compiled.create_infer_request()
        output: NDArray[np.float32] = self._own.request.infer(clip[None])[0]
        return output
