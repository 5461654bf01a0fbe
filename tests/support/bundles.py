"""Manifests and bundles for tests."""

import tomllib
from pathlib import Path

import numpy as np
import tomli_w

from cabinscope_core.bundle import MANIFEST, Bundle
from cabinscope_core.manifest import Manifest, Track
from cabinscope_core.settings import Settings
from cabinscope_core.windows import Fused
from cabinscope_ingest.face_detector import FaceDetector

LABELS = ("normal", "call", "drink")
RELEASED_STARTER = Path(__file__).with_name("released") / "starter-0.2.0"
"""Byte for byte as that release had it."""
DETECTOR = FaceDetector(Settings.from_environment().cache)


def track(labels=LABELS, feeds=None, **settings):
    feeds = feeds or {"picture": {"size": 48}}
    models = {
        name: {
            "architecture": "prompts",
            "feed": name,
            "encoder": "unused",
            "templates": ["{}"],
            "prompts": {label: [label] for label in labels},
            "sharpness": 1,
        }
        for name in feeds
    }
    return Track.model_validate({"background": labels[:1], "feeds": feeds, "models": models, **settings})


def manifest(**tracks):
    return Manifest(format=1, name="test", licence="none", tracks=tracks or {"main": track()})


def ball_bundle(folder):
    """A user's copy of 0.2.0's starter, which looks for no driver, with other prompts. It reports `red_ball`."""
    Bundle.open(RELEASED_STARTER).copy_to(folder)
    table = tomllib.loads((folder / MANIFEST).read_text())
    table["tracks"]["starter"]["models"]["siglip"] |= {
        "templates": ["a picture of {}."],
        "prompts": {"normal": ["a blurry grey texture"], "red_ball": ["a red circle", "a red ball"]},
    }
    (folder / MANIFEST).write_text(tomli_w.dumps(table))
    return folder


def windows(script, track_name="main", certainty=0.9, noise=None):
    """Fused windows from one character each: a label's index, or `?` for unobserved. `noise` is a generator."""
    made = []
    for index, mark in enumerate(script):
        if mark == "?":
            made.append(Fused(track_name, index, None, {}, reason="no_frames"))
            continue
        distribution = np.full(len(LABELS), (1 - certainty) / (len(LABELS) - 1), np.float32)
        distribution[int(mark)] = certainty
        if noise:
            distribution = noise.dirichlet(3 * distribution).astype(np.float32)
        made.append(Fused(track_name, index, distribution, {"cabin": distribution}))
    return made
