"""The ways in which a track can do less work, each at some risk to its accuracy."""

from collections.abc import Collection
from enum import StrEnum

from cabinscope_core.manifest import Engagement, Track
from cabinscope_core.model_specs import ModelSpec, VideoMaeModel

DROP_BELOW = 0.3
SKIP_BELOW = 0.15
"""Label smoothing leaves a branch 0.05 even when the engagement model is sure."""


class Shortcut(StrEnum):
    """In order of what they usually save."""

    TUBELETS = "tubelets"
    INT8 = "int8"
    BRANCHES = "branches"


def possible(track: Track) -> list[Shortcut]:
    applies = {
        Shortcut.TUBELETS: any(_can_drop(track, spec) for spec in track.models.values()),
        Shortcut.INT8: True,
        Shortcut.BRANCHES: isinstance(track.fusion, Engagement),
    }
    return [each for each in Shortcut if applies[each]]


def with_shortcuts(track: Track, taken: Collection[Shortcut]) -> Track:
    """The track with these on, and the others off."""
    models, fusion = {}, track.fusion
    for name, spec in track.models.items():
        changes: dict[str, object] = {"int8": Shortcut.INT8 in taken}
        if isinstance(spec, VideoMaeModel):
            changes["drop_below"] = DROP_BELOW * (Shortcut.TUBELETS in taken and _can_drop(track, spec))
        models[name] = spec.model_copy(update=changes)
    if isinstance(fusion, Engagement):
        fusion = Engagement(skip_below=SKIP_BELOW * (Shortcut.BRANCHES in taken))
    return track.model_copy(update={"models": models, "fusion": fusion})


def _can_drop(track: Track, spec: ModelSpec) -> bool:
    return isinstance(spec, VideoMaeModel) and track.feeds[spec.feed].frames > spec.shape.tubelet_size
