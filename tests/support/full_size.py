"""All six models at the papers' sizes, with random weights: good for routes and speed, and for no result."""

import torch
from safetensors.torch import save_file

from cabinscope_core.bundle import weights_name, write_bundle
from cabinscope_core.manifest import FORMAT, Manifest
from cabinscope_inference.networks import untrained
from cabinscope_training.presets import AI_CITY_LABELS, DRIVING_ACTIVITIES, NON_DRIVING_ACTIVITIES

VIEWS = ("dash", "rear", "right")
DS3D_FEED, VIDEOMAE_FEED = {"size": 112, "frames": 16, "step_s": 1 / 30}, {"size": 224, "frames": 16, "step_s": 4 / 30}
HANDS = (0.2, 0.3, 0.8, 1)
TRACKS = {
    "engagement": {
        "background": ["driving"],
        "fusion": {"rule": "engagement"},
        "feeds": {
            "face": DS3D_FEED | {"view": "dash", "follow_face": True},
            "hands": DS3D_FEED | {"view": "rear", "crop": HANDS},
        },
        "models": {
            "engagement": {"architecture": "ds3d", "feed": "face", "labels": ["da", "nda"]},
            "da": {"architecture": "ds3d", "feed": "hands", "labels": DRIVING_ACTIVITIES},
            "nda": {"architecture": "ds3d", "feed": "hands", "labels": NON_DRIVING_ACTIVITIES},
        },
    },
    "distraction": {
        "background": ["normal"],
        "feeds": {view: VIDEOMAE_FEED | {"view": view} for view in VIEWS},
        "models": {view: {"architecture": "videomae", "feed": view, "labels": AI_CITY_LABELS} for view in VIEWS},
    },
}


def full_size_bundle(folder):
    manifest = Manifest(format=FORMAT, name="full", licence="none", tracks=TRACKS)
    torch.manual_seed(0)
    for name, track in manifest.tracks.items():
        for model, spec in track.models.items():
            save_file(untrained(spec, track.feeds[spec.feed]).state_dict(), folder / weights_name(name, model))
    return write_bundle(manifest, folder / "bundle", [folder])
