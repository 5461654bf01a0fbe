"""Counts the parameters and operations of each architecture, at its paper's size."""

from typing import NamedTuple

import torch
from torch.utils.flop_counter import FlopCounterMode

from cabinscope_core.manifest import Feed
from cabinscope_core.model_specs import ConvModel, NetworkModel, VideoMaeModel
from cabinscope_inference.networks import untrained
from cabinscope_training.options import Architecture
from cabinscope_training.planning import PAPER_FRAMES, paper_size
from cabinscope_training.presets import AI_CITY_LABELS, DRIVING_ACTIVITIES, NON_DRIVING_ACTIVITIES


class Count(NamedTuple):
    """`flops` is for one clip, with a multiply-add as two, as in the DS3D paper's Table I."""

    model: str
    frames: int
    size: int
    parameters: int
    flops: int


def count(model: Architecture) -> Count:
    spec: NetworkModel
    if model is Architecture.VIDEOMAE:
        spec = VideoMaeModel(architecture="videomae", feed="any", labels=AI_CITY_LABELS)
    else:
        labels = DRIVING_ACTIVITIES + NON_DRIVING_ACTIVITIES
        spec = ConvModel.model_validate({"architecture": model.value, "feed": "any", "labels": labels})
    feed = Feed(size=paper_size(model), frames=PAPER_FRAMES)
    with torch.device("meta"):  # Shapes alone: nothing is allocated or computed.
        network = untrained(spec, feed).eval()
        with FlopCounterMode(display=False) as counter:
            network(torch.empty(1, *feed.shape))
    parameters = sum(each.numel() for each in network.parameters())
    return Count(model, feed.frames, feed.size, parameters, counter.get_total_flops())
