"""The values that travel between stages: one window of one track, as a clip, as scores, and fused.

Window `i` of a track stands for the seconds from `i * hop_s` to `(i + 1) * hop_s`. A trip has every window
whose middle lies inside it, and its last window runs to its end.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cabinscope_core.results import Reason

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]


class Source(NamedTuple):
    """A feed or a model, on one view."""

    name: str
    view: str


@dataclass(frozen=True)
class Window:
    """`reason` says why something is missing, and is None when nothing is. `faults` says it for each view."""

    track: str
    index: int
    reason: Reason | None = field(default=None, kw_only=True)
    faults: Mapping[str, Reason] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Clip(Window):
    """RGB frames [T, H, W, 3] of each feed that is present. In those of `with_face`, the driver's face was found."""

    frames: Mapping[Source, Pixels]
    with_face: frozenset[Source] = frozenset()

    def shed(self) -> "Clip":
        """What is left of a live clip that the models have no time for."""
        faults = {source.view: Reason.SHED for source in self.frames} | dict(self.faults)
        return Clip(self.track, self.index, {}, reason=Reason.SHED, faults=faults)


@dataclass(frozen=True)
class Scores(Window):
    """Probabilities [C] from each model that ran, in the order of the model's labels."""

    probabilities: Mapping[Source, Floats]


@dataclass(frozen=True)
class Fused(Window):
    """One distribution [C] over the track's labels, with each view's beside it; None when unobserved."""

    distribution: Floats | None
    views: Mapping[str, Floats]


@dataclass(frozen=True)
class TripEnd:
    """Closes a trip. It can overtake clips, so it says how many windows each track has."""

    duration_s: float
    window_counts: Mapping[str, int]
