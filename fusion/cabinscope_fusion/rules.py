"""The rules that combine one window's scores."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from cabinscope_core.manifest import AnyView, Engagement, Ensemble, Labelling, Track, ViewRule
from cabinscope_core.results import Reason
from cabinscope_core.windows import Floats, Fused, Scores


def fuse(scores: Scores, track: Track) -> Fused:
    """One distribution over the track's labels; unobserved if the rule lacks a score that it needs."""
    if not isinstance(track.fusion, Engagement):
        views = _mean_by(scores, "view")
        distribution = combine_views(views, track.fusion, track.labelling) if views else None
    elif (models := _mean_by(scores, "name")).keys() == track.models.keys():
        distribution = engagement(models["engagement"], models["da"], models["nda"])
        views = dict.fromkeys(sorted({source.view for source in scores.probabilities}), distribution)
    else:
        distribution = None
    if distribution is None:
        return Fused(
            scores.track, scores.index, None, {}, reason=scores.reason or Reason.NO_FRAMES, faults=scores.faults
        )
    return Fused(scores.track, scores.index, distribution, views, faults=scores.faults)


def combine_views(views: Mapping[str, Floats], rule: ViewRule, labelling: Labelling) -> Floats:
    if isinstance(rule, AnyView):
        return any_view(views, labelling.is_background)
    return ensemble(views, weights_of(rule, views, labelling.labels))


def any_view(views: Mapping[str, Floats], is_background: Sequence[bool]) -> Floats:
    """Each activity's highest probability in any view, and the background's lowest, scaled to sum to 1.

    A view that does not show an activity is no evidence against it: the phone may be at the far ear.

    views: P_v [C] for each view v that is present
    """
    p = np.array(list(views.values()))
    most_active = p[p[:, is_background].sum(axis=1).argmin()]
    best: Floats = np.where(is_background, most_active, p.max(axis=0))
    best /= best.sum()
    return best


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
