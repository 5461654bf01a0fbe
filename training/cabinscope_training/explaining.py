"""A picture of what a bundle's DS3D models look at in one moment of a trip, like Fig. 7 of the paper."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.figure import Figure, SubFigure

from cabinscope_core.bundle import Bundle
from cabinscope_core.errors import InputError
from cabinscope_core.views import View
from cabinscope_core.windows import Clip, Pixels, TripEnd
from cabinscope_inference.models.classifier import Classifier
from cabinscope_inference.networks import trained
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_training.saliency import Saliency, saliency

COLUMNS = 8
RUN_UP_S = 120
"""A face crop depends on what came before, and has long settled after this."""


def explain(
    views: Sequence[View], bundle: Bundle, detector: FaceDetector, time_s: float, label: str | None, output: Path
) -> list[str]:
    """Draw a panel for each model, or each that knows `label`. Returns their titles."""
    models = [
        (track_name, name, spec)
        for track_name, track in bundle.tracks.items()
        for name, spec in track.models.items()
        if spec.architecture == "ds3d" and (label is None or label in spec.labels)
    ]
    if not models:
        knowing = f" with the label {label}" if label else ""
        raise InputError(f"the bundle {bundle.manifest.name} has no DS3D model{knowing} to explain")
    clips = _clips_at(views, bundle, detector, {track for track, *_ in models}, time_s)
    panels = []
    for track, name, spec in models:
        for (feed, view), frames in clips[track].frames.items():
            if feed == spec.feed:
                network = cast(Classifier, trained(bundle, track, name))
                found = saliency(network, frames, spec.labels.index(label) if label else None)
                title = f"{track} / {name}, view {view}: {spec.labels[found.label]} {found.probability:.0%}"
                panels.append((title, frames, found))
    if not panels:
        raise InputError(f"the video is unobserved at {time_s:g} s: {next(iter(clips.values())).reason}")
    columns = min(COLUMNS, max(len(frames) for _, frames, _ in panels))
    figure = Figure((max(5, 1.4 * columns), 4.5 * len(panels)), layout="constrained")
    for part, panel in zip(figure.subfigures(len(panels), squeeze=False)[:, 0], panels, strict=True):
        _draw(part, *panel)
    figure.savefig(output)
    return [title for title, *_ in panels]


def _clips_at(
    views: Sequence[View], bundle: Bundle, detector: FaceDetector, tracks: set[str], time_s: float
) -> dict[str, Clip]:
    wanted = {name: int(time_s / bundle.tracks[name].hop_s) for name in tracks}
    found: dict[str, Clip] = {}
    with closing(cut(views, bundle.manifest, detector, from_s=max(0, time_s - RUN_UP_S))) as items:
        for item in items:
            if isinstance(item, TripEnd):
                if time_s > item.duration_s:
                    raise InputError(f"{time_s:g} s is past the end of the video, at {item.duration_s:g} s")
            elif item.index <= wanted.get(item.track, -1):
                found[item.track] = item
                if {name: clip.index for name, clip in found.items()} == wanted:
                    break
    return found


def _draw(part: SubFigure, title: str, frames: Pixels, found: Saliency) -> None:
    part.suptitle(title, parse_math=False)
    shown = np.linspace(0, len(frames) - 1, min(COLUMNS, len(frames))).round().astype(int)
    rows = {"frames": None} | {f"{name} stream": heat for name, heat in found.maps.items()}
    for row, (name, heat) in zip(part.subplots(3, len(shown), squeeze=False), rows.items(), strict=True):
        row[0].set_ylabel(name)
        for axes, index in zip(row, shown, strict=True):
            axes.imshow(frames[index])
            axes.set(xticks=[], yticks=[])
            if heat is not None:
                axes.imshow(heat[index], cmap="jet", alpha=0.45, vmin=0, vmax=1)
