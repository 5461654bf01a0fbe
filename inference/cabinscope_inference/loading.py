"""Makes a model of a bundle ready to score. Once the cache is warm, the CPU path imports no torch."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cabinscope_core.bundle import Bundle
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import PromptModel
from cabinscope_core.settings import Device
from cabinscope_core.windows import Floats, Pixels
from cabinscope_inference.cache import cached
from cabinscope_inference.runtimes import Runtime, cpu

if TYPE_CHECKING:
    import torch


class ModelKey(NamedTuple):
    bundle_id: str
    track: str
    model: str


class Head(NamedTuple):
    """The linear map from an encoder's output to logits."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class Model:
    runtime: Runtime
    head: Head

    def __call__(self, clips: Sequence[Pixels]) -> list[Floats]:
        """Probabilities [C] for each clip."""
        logits = [self.head.weight @ output + self.head.bias for output in self.runtime(clips)]
        return [_softmax(each) for each in logits]


def model_keys(bundle: Bundle) -> list[ModelKey]:
    return [ModelKey(bundle.id, name, model) for name, track in bundle.tracks.items() for model in track.models]


def clip_shape(bundle: Bundle, key: ModelKey) -> tuple[int, int, int, int]:
    track = bundle.tracks[key.track]
    feed = track.feeds[track.models[key.model].feed]
    return feed.frames, feed.size, feed.size, 3


def load_model(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> Model:
    """`device` is `cpu`, or a CUDA device as torch names it."""
    track = bundle.tracks[key.track]
    spec, shape = track.models[key.model], clip_shape(bundle, key)
    head = _prompt_head(spec, track.background, cache)
    if device != "cpu":
        from cabinscope_inference.runtimes.eager import TorchRuntime

        return Model(TorchRuntime(network(spec), device), head)
    inputs = [spec.encoder, spec.revision, shape, cpu.VERSION]
    folder = cached(cache, "networks", inputs, lambda draft: cpu.convert(network(spec), shape, draft))
    return Model(cpu.OpenVinoRuntime(folder), head)


def network(spec: PromptModel) -> "torch.nn.Module":
    from cabinscope_inference.models.hub import checkpoint
    from cabinscope_inference.models.siglip import PictureEncoder

    return PictureEncoder(checkpoint(spec.encoder, spec.revision))


def choose_device(wanted: Device) -> str:
    if wanted != "cpu" and _has_cuda():
        return "cuda"
    if wanted == "cuda":
        raise InputError("the device is set to cuda, but torch finds no CUDA device")
    return "cpu"


def _has_cuda() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # Without the driver, spare the seconds that torch takes to import.
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _prompt_head(spec: PromptModel, background: Sequence[str], cache: Path) -> Head:
    groups = [
        [template.replace("{}", prompt) for template in spec.templates for prompt in prompts]
        for prompts in spec.prompts.values()
    ]

    def embed(folder: Path) -> None:
        from cabinscope_inference.models.hub import checkpoint
        from cabinscope_inference.models.siglip import embed_groups

        np.save(folder / "labels.npy", embed_groups(checkpoint(spec.encoder, spec.revision), groups).numpy())

    embeddings = np.load(cached(cache, "prompts", [spec.encoder, spec.revision, groups], embed) / "labels.npy")
    head_start = np.array([spec.margin * (label in background) for label in spec.labels], np.float32)
    return Head(spec.sharpness * embeddings, head_start)


def _softmax(logits: Floats) -> Floats:
    raised: Floats = np.exp(logits - logits.max())
    raised /= raised.sum()
    return raised
