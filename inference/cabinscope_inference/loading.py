"""Makes a model of a bundle ready to score. Once the cache is warm, the CPU path imports no torch."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from safetensors import SafetensorError

from cabinscope_core.bundle import Bundle, int8_name, weights_name
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import Feed
from cabinscope_core.model_specs import ProbeModel, PromptModel
from cabinscope_core.settings import Device
from cabinscope_core.windows import Floats, Pixels
from cabinscope_core.cache import cached
from cabinscope_inference.heads import Head, probe_head, prompt_head
from cabinscope_inference.runtimes import Runtime, cpu

if TYPE_CHECKING:
    import torch


class ModelKey(NamedTuple):
    bundle_id: str
    track: str
    model: str


@dataclass(frozen=True)
class Model:
    runtime: Runtime
    head: Head | None

    def __call__(self, clips: Sequence[Pixels]) -> list[Floats]:
        """Probabilities [C] for each clip."""
        return [_softmax(self.head.logits(each) if self.head else each) for each in self.runtime(clips)]


def model_keys(bundle: Bundle) -> list[ModelKey]:
    return [ModelKey(bundle.id, name, model) for name, track in bundle.tracks.items() for model in track.models]


def clip_shape(bundle: Bundle, key: ModelKey) -> tuple[int, int, int, int]:
    track = bundle.tracks[key.track]
    return track.feeds[track.models[key.model].feed].shape


def load_model(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> Model:
    """`device` is `cpu`, or a CUDA device as torch names it."""
    return Model(_runtime(_network(bundle, key), device, cache), _head(bundle, key, cache))


def load_reference(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> Model:
    """In eager float32, which is what shortcuts are checked against."""
    from cabinscope_inference.runtimes.cuda import TorchRuntime

    return Model(TorchRuntime(_network(bundle, key).build(), device, float32=True), _head(bundle, key, cache))


def warm_cache(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> None:
    """Download, convert and check whatever `load_model` will need."""
    _head(bundle, key, cache)
    if device == "cpu":
        _converted(_network(bundle, key), cache)
    else:
        _network(bundle, key).build()


def load_encoder(spec: PromptModel | ProbeModel, feed: Feed, device: str, cache: Path) -> Runtime:
    """The frozen part of a model, whose output is the head's input."""
    return _runtime(_encoder(spec, feed), device, cache)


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


class _Network(NamedTuple):
    """`identity` holds everything on which the output depends. `int8` writes the quantised form, if there is one."""

    identity: list[object]
    feed: Feed
    build: Callable[[], "torch.nn.Module"]
    int8: Callable[[Path], None] | None


def _network(bundle: Bundle, key: ModelKey) -> _Network:
    spec = bundle.tracks[key.track].models[key.model]
    feed = bundle.tracks[key.track].feeds[spec.feed]
    if isinstance(spec, PromptModel | ProbeModel):
        return _encoder(spec, feed)

    def build() -> "torch.nn.Module":
        from cabinscope_inference.networks import trained

        return trained(bundle, key.track, key.model)

    def unpack(folder: Path) -> None:
        try:
            cpu.unpack(path := bundle.folder / int8_name(key.track, key.model), folder)
        except (SafetensorError, KeyError) as error:
            raise InputError(f"{path}: this is not a quantised network") from error

    return _Network(list(key), feed, build, unpack if spec.int8 else None)


def _encoder(spec: PromptModel | ProbeModel, feed: Feed) -> _Network:
    def build(*, int8: bool = False) -> "torch.nn.Module":
        from cabinscope_inference.networks import encoder

        return encoder(spec, int8=int8)

    def convert(folder: Path) -> None:
        cpu.convert(build(int8=True), feed.shape, folder)

    return _Network([spec.encoder, spec.revision, spec.grid], feed, build, convert if spec.int8 else None)


def _runtime(network: _Network, device: str, cache: Path) -> Runtime:
    if device == "cpu":
        return cpu.OpenVinoRuntime(_converted(network, cache))
    from cabinscope_inference.runtimes.cuda import TorchRuntime

    return TorchRuntime(network.build(), device)


def _converted(network: _Network, cache: Path) -> Path:
    shape = network.feed.shape
    inputs = [network.identity, shape, cpu.VERSION]
    if network.int8:
        return cached(cache, "networks", [*inputs, "int8"], network.int8)
    return cached(cache, "networks", inputs, lambda draft: cpu.convert(network.build(), shape, draft))


def _head(bundle: Bundle, key: ModelKey, cache: Path) -> Head | None:
    track = bundle.tracks[key.track]
    spec = track.models[key.model]
    if isinstance(spec, PromptModel):
        return prompt_head(spec, track.background, cache)
    if isinstance(spec, ProbeModel):
        return probe_head(spec, bundle.folder / weights_name(key.track, key.model))
    return None


def _softmax(logits: Floats) -> Floats:
    raised: Floats = np.exp(logits - logits.max())
    raised /= raised.sum()
    return raised
