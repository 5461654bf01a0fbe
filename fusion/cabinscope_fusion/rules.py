"""The rules that combine one window's scores."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from cabinscope_core.manifest import Ensemble, Track
from cabinscope_core.results import Reason
from cabinscope_core.windows import Floats, Fused, Scores


def fuse(scores: Scores, track: Track) -> Fused:
    """One distribution over the track's labels; unobserved if the rule lacks a score that it needs."""
    if isinstance(track.fusion, Ensemble):
        views = _mean_by(scores, "view")
        distribution = ensemble(views, weights_of(track.fusion, views, track.labels)) if views else None
    elif (models := _mean_by(scores, "name")).keys() == track.models.keys():
        distribution = engagement(models["engagement"], models["da"], models["nda"])
        views = dict.fromkeys(sorted({source.view for source in scores.probabilities}), distribution)
    else:
        distribution = None
    if distribution is None:
        return Fused(scores.track, scores.index, None, {}, reason=scores.reason or Reason.NO_FRAMES)
    return Fused(scores.track, scores.index, distribution, views)


def weights_of(rule: Ensemble, views: Iterable[str], labels: Sequence[str]) -> dict[str, Floats]:
    return {view: np.array([rule.weights.get(view, {}).get(each, 1) for each in labels], np.float32) for view in views}


def ensemble(views: Mapping[str, Floats], weights: Mapping[str, Floats]) -> Floats:
    """Each class's weighted mean over the views that are present, scaled to sum to 1.

    views:   P_v [C] for each view v that is present
    weights: w_v [C] for each of them
    """
    p, w = np.array(list(views.values())), np.array([weights[view] for view in views])
    mean: Floats = (w * p).sum(axis=0) / w.sum(axis=0)
    mean /= mean.sum()
    return mean


def engagement(p_e: Floats, p_dc: Floats, p_nc: Floats) -> Floats:
    """Eq. 4-6 of the DS3D paper.

    p_e:  P_e [2], the probabilities of DA and of NDA engagement
    p_dc: P_Dc [D], of each driving activity
    p_nc: P_Nc [N], of each non-driving activity
    """
    y_d = p_dc * p_e[0]  # Eq. 4
    y_n = p_nc * p_e[1]  # Eq. 5
    return np.concatenate([y_d, y_n])  # Eq. 6


def _mean_by(scores: Scores, part: Literal["view", "name"]) -> dict[str, Floats]:
    """Models that share a view share its vote, and so do views that share a model."""
    grouped: dict[str, list[Floats]] = {}
    for source, probabilities in sorted(scores.probabilities.items()):
        grouped.setdefault(getattr(source, part), []).append(probabilities)
    return {key: np.stack(grouped[key]).mean(axis=0) for key in sorted(grouped)}
