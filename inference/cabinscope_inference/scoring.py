"""Clips to scores, through any scorer."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import structlog

from cabinscope_core.bundle import Bundle
from cabinscope_core.windows import Clip, Floats, Pixels, Reason, Scores, Source
from cabinscope_inference.loading import Model, ModelKey, load_model, model_keys

BATCH = 8

log = structlog.get_logger()


class Request(NamedTuple):
    key: ModelKey
    frames: Pixels


class Scorer(Protocol):
    def score(self, requests: Sequence[Request]) -> list[Floats | None]:
        """Probabilities for each request, or None where the model failed on it.

        Raises UnavailableError when the fault is not the clips', and a retry may help.
        """


class InProcessScorer:
    def __init__(self, bundle: Bundle, device: str, cache: Path) -> None:
        self._models = {key: load_model(bundle, key, device, cache) for key in model_keys(bundle)}

    def score(self, requests: Sequence[Request]) -> list[Floats | None]:
        answers = {
            key: iter(score_batch(model, [request.frames for request in requests if request.key == key]))
            for key, model in self._models.items()
        }
        return [next(answers[request.key]) for request in requests]


def score_batch(model: Model, clips: Sequence[Pixels]) -> list[Floats | None]:
    """Run one model. A clip on which it fails gets None, and does not fail the rest."""
    if not clips:
        return []
    try:
        return [each if np.isfinite(each).all() else None for each in model(clips)]
    except (RuntimeError, ValueError) as error:
        if len(clips) > 1:
            return [score_batch(model, [clip])[0] for clip in clips]
        log.warning("a model failed on a clip", cause=str(error))
        return [None]


def score_clips(clips: Sequence[tuple[Bundle, Clip]], scorer: Scorer) -> list[Scores]:
    """Run each model of each clip's track on each view that its feed came from."""
    planned = [
        (position, Source(name, view), Request(ModelKey(bundle.id, clip.track, name), frames))
        for position, (bundle, clip) in enumerate(clips)
        for name, spec in bundle.tracks[clip.track].models.items()
        for (feed, view), frames in clip.frames.items()
        if feed == spec.feed
    ]
    probabilities: list[dict[Source, Floats]] = [{} for _ in clips]
    reasons = [clip.reason for _, clip in clips]
    answers = scorer.score([request for *_, request in planned])
    for (position, source, _), answer in zip(planned, answers, strict=True):
        if answer is None:
            reasons[position] = Reason.MODEL_ERROR
        else:
            probabilities[position][source] = answer
    return [
        Scores(clip.track, clip.index, found, reason=reason)
        for (_, clip), found, reason in zip(clips, probabilities, reasons, strict=True)
    ]
