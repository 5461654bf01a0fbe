"""Makes a model of a bundle ready to score. Once the cache is warm, the CPU path imports no torch."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from safetensors import SafetensorError

from cabinscope_core.bundle import Bundle, int8_name, weights_name
from cabinscope_core.cache import cached
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import Feed
from cabinscope_core.model_specs import Encoder, ProbeModel, PromptModel
from cabinscope_core.settings import Device
from cabinscope_inference.classifying import Model, PromptClassifier, PromptStage, TrainedClassifier
from cabinscope_inference.heads import Head, probe_head, prompt_heads
from cabinscope_inference.runtimes import Runtime, cpu

if TYPE_CHECKING:
    import torch


class ModelKey(NamedTuple):
    bundle_id: str
    track: str
    model: str


def model_keys(bundle: Bundle) -> list[ModelKey]:
    return [ModelKey(bundle.id, name, model) for name, track in bundle.tracks.items() for model in track.models]


def clip_shape(bundle: Bundle, key: ModelKey) -> tuple[int, int, int, int]:
    track = bundle.tracks[key.track]
    return track.feeds[track.models[key.model].feed].shape


def load_model(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> Model:
    """`device` is `cpu`, or a CUDA device as torch names it."""
    for network in _networks(bundle, key)[1:]:  # A checker loads later, when it must not have to download.
        _prepare(network, device, cache)
    return _model(bundle, key, cache, lambda network: _runtime(network, device, cache))


def load_for_serving(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> Model:
    """With every network loaded, and on a GPU compiled, so that no clip has to wait for either."""

    def load(network: _Network) -> Runtime:
        if device == "cpu":
            return _runtime(network, device, cache)
        from cabinscope_inference.runtimes.cuda import TorchRuntime

        runtime = TorchRuntime(network.build(), device)
        runtime.compile(network.feed.shape)
        return runtime

    model = _model(bundle, key, cache, load)
    model.load_all()
    return model


def load_reference(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> Model:
    """In eager float32, which is what shortcuts are checked against."""
    from cabinscope_inference.runtimes.cuda import TorchRuntime

    return _model(bundle, key, cache, lambda network: TorchRuntime(network.build(), device, float32=True))


def warm_cache(bundle: Bundle, key: ModelKey, device: str, cache: Path) -> None:
    """Download, convert and check whatever `load_model` will need."""
    track = bundle.tracks[key.track]
    if isinstance(spec := track.models[key.model], PromptModel):
        prompt_heads(spec, track.background, cache)
    _trained_head(bundle, key)
    for network in _networks(bundle, key):
        _prepare(network, device, cache)


def load_encoder(spec: ProbeModel, feed: Feed, device: str, cache: Path) -> Runtime:
    """The frozen part of a model, whose output is the head's input."""
    return _runtime(_encoder(spec, feed, int8=spec.int8), device, cache)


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


def _model(bundle: Bundle, key: ModelKey, cache: Path, load: Callable[[_Network], Runtime]) -> Model:
    track, networks = bundle.tracks[key.track], _networks(bundle, key)
    spec = track.models[key.model]
    if not isinstance(spec, PromptModel):
        return TrainedClassifier(load(networks[0]), _trained_head(bundle, key))
    parts = zip(spec.encoders, networks, prompt_heads(spec, track.background, cache), strict=True)
    stages = [
        PromptStage(functools.partial(load, network), head, clip_shape(bundle, key), encoder.size)
        for encoder, network, head in parts
    ]
    stages[0].runtime()  # Every clip needs this one.
    checker = (stages[1], spec.checker) if spec.checker else None
    return PromptClassifier(stages[0], track.labelling.is_background, checker)


def _networks(bundle: Bundle, key: ModelKey) -> list[_Network]:
    """The model's own, then its checker's if it has one."""
    spec = bundle.tracks[key.track].models[key.model]
    feed = bundle.tracks[key.track].feeds[spec.feed]
    if isinstance(spec, PromptModel):
        return [
            _encoder(encoder, feed.model_copy(update={"size": encoder.size or feed.size}), int8=spec.int8)
            for encoder in spec.encoders
        ]
    if isinstance(spec, ProbeModel):
        return [_encoder(spec, feed, int8=spec.int8)]

    def build() -> "torch.nn.Module":
        from cabinscope_inference.networks import trained

        return trained(bundle, key.track, key.model)

    def unpack(folder: Path) -> None:
        try:
            cpu.unpack(path := bundle.folder / int8_name(key.track, key.model), folder)
        except (SafetensorError, KeyError) as error:
            raise InputError(f"{path}: this is not a quantised network") from error

    return [_Network(list(key), feed, build, unpack if spec.int8 else None)]


def _encoder(spec: Encoder, feed: Feed, *, int8: bool) -> _Network:
    def build(*, int8: bool = False) -> "torch.nn.Module":
        from cabinscope_inference.networks import encoder

        return encoder(spec, int8=int8)

    def convert(folder: Path) -> None:
        cpu.convert(build(int8=True), feed.shape, folder)

    return _Network([spec.encoder, spec.revision, spec.grid], feed, build, convert if int8 else None)


def _runtime(network: _Network, device: str, cache: Path) -> Runtime:
    if device == "cpu":
        return cpu.OpenVinoRuntime(_converted(network, cache))
    from cabinscope_inference.runtimes.cuda import TorchRuntime

    return TorchRuntime(network.build(), device)


def _prepare(network: _Network, device: str, cache: Path) -> None:
    if device == "cpu":
        _converted(network, cache)
    else:
        network.build()


def _converted(network: _Network, cache: Path) -> Path:
    shape = network.feed.shape
    inputs = [network.identity, shape, cpu.VERSION]
    if network.int8:
        return cached(cache, "networks", [*inputs, "int8"], network.int8)
    return cached(cache, "networks", inputs, lambda draft: cpu.convert(network.build(), shape, draft))


def _trained_head(bundle: Bundle, key: ModelKey) -> Head | None:
    spec = bundle.tracks[key.track].models[key.model]
    if isinstance(spec, ProbeModel):
        return probe_head(spec, bundle.folder / weights_name(key.track, key.model))
    return None
