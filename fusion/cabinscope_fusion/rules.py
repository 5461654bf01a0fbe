"""The rules that combine one window's scores."""

from collections.abc import Mapping

import numpy as np

from cabinscope_core.manifest import Track
from cabinscope_core.windows import Floats, Fused, Reason, Scores


def fuse(scores: Scores, track: Track) -> Fused:
    """One distribution over the track's labels; unobserved if no view has a score."""
    views = _by_view(scores)
    if not views:
        return Fused(scores.track, scores.index, None, {}, reason=scores.reason or Reason.NO_FRAMES)
    weights = {
        view: np.array([track.fusion.weights.get(view, {}).get(label, 1) for label in track.labels], np.float32)
        for view in views
    }
    return Fused(scores.track, scores.index, ensemble(views, weights), views)


def ensemble(views: Mapping[str, Floats], weights: Mapping[str, Floats]) -> Floats:
    """Each class's weighted mean over the views that are present, scaled to sum to 1.

    views:   P_v [C] for each view v that is present
    weights: w_v [C] for each of them
    """
    p, w = np.stack(list(views.values())), np.stack([weights[view] for view in views])
    mean: Floats = (w * p).sum(axis=0) / w.sum(axis=0)
    mean /= mean.sum()
    return mean


def _by_view(scores: Scores) -> dict[str, Floats]:
    """Models that share a view share its vote."""
    grouped: dict[str, list[Floats]] = {}
    for source, probabilities in sorted(scores.probabilities.items()):
        grouped.setdefault(source.view, []).append(probabilities)
    return {view: np.mean(grouped[view], axis=0) for view in sorted(grouped)}
