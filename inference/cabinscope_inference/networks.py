"""Builds the torch network that a model's spec describes."""

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from cabinscope_core.bundle import Bundle, weights_name
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import Feed
from cabinscope_core.model_specs import ConvModel, Encoder, NetworkModel
from cabinscope_inference.models import baselines
from cabinscope_inference.models.classifier import Classifier
from cabinscope_inference.models.ds3d import DS3D
from cabinscope_inference.models.int8 import to_int8
from cabinscope_inference.models.videomae import VideoMae

_CONVOLUTIONAL = {"ds3d": DS3D, "r3d": baselines.r3d, "r2plus1d": baselines.r2plus1d, "p3d": baselines.p3d}


def untrained(spec: NetworkModel, feed: Feed) -> Classifier:
    if isinstance(spec, ConvModel):
        body: nn.Module = _CONVOLUTIONAL[spec.architecture](len(spec.labels), spec.width)
    else:
        body = VideoMae(len(spec.labels), feed.frames, feed.size, spec.drop_below, **spec.shape.model_dump())
    return Classifier(body, spec.mean, spec.std)


def trained(bundle: Bundle, track: str, model: str) -> nn.Module:
    """A model's whole network, or for a head on an encoder, the encoder."""
    spec = bundle.tracks[track].models[model]
    if isinstance(spec, Encoder):
        return encoder(spec)
    network, path = untrained(spec, bundle.tracks[track].feeds[spec.feed]), bundle.folder / weights_name(track, model)
    try:
        network.load_state_dict(load_file(path))
    except (RuntimeError, SafetensorError) as error:
        raise InputError(f"{path}: these are not weights of the model that bundle.toml describes") from error
    return network.eval()


def encoder(spec: Encoder, *, int8: bool = False) -> nn.Module:
    from cabinscope_inference.models.hub import tower
    from cabinscope_inference.models.siglip import PictureEncoder

    network = PictureEncoder(tower(spec.encoder, spec.revision, "vision"), spec.grid).eval()
    if int8:
        to_int8(network.tower.get_submodule("encoder"))
    return network
