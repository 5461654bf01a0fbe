"""Writes what `fit` learnt into a copy of a bundle."""

import tempfile
from pathlib import Path

from cabinscope_core.bundle import Bundle, fitted_name, write_bundle
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import Engagement, Ranker
from cabinscope_core.score_files import ScoreFile
from cabinscope_localization.fitted import Fitted


def track_of(bundle: Bundle, scores: ScoreFile) -> str:
    """The track whose scores these could be."""
    names = [name for name, track in bundle.tracks.items() if track.labelling == scores.labelling]
    if not names:
        raise InputError(f"no track of the bundle {bundle.manifest.name} has the labels of these scores")
    return scores.notes.track if scores.notes.track in names else names[0]


def write(bundle: Bundle, name: str, fitted: Fitted, folder: Path) -> Bundle:
    track, learnt = bundle.tracks[name], fitted.description
    changes = {
        "localizer": Ranker(min_confidence=learnt.min_confidence),
        "fusion": track.fusion if isinstance(track.fusion, Engagement) else learnt.fusion,
        "trained_on": tuple(sorted({*track.trained_on, *learnt.drivers})),
    }
    tracks = bundle.tracks | {name: track.model_copy(update=changes)}
    with tempfile.TemporaryDirectory() as scratch:
        fitted.save(Path(scratch, fitted_name(name)))
        manifest = bundle.changed(name=folder.absolute().name, tracks=tracks).manifest
        return write_bundle(manifest, folder, [bundle.folder, Path(scratch)])
