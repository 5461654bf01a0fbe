"""Clips to scores, through any scorer."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import structlog

from cabinscope_core.bundle import Bundle
from cabinscope_core.manifest import BRANCHES, Engagement
from cabinscope_core.results import Reason
from cabinscope_core.windows import Clip, Floats, Pixels, Scores, Source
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
    def __init__(
        self,
        bundle: Bundle,
        device: str,
        cache: Path,
        load: Callable[[Bundle, ModelKey, str, Path], Model] = load_model,
    ) -> None:
        self._models = {key: load(bundle, key, device, cache) for key in model_keys(bundle)}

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
    """Run each model of each clip's track on each view that its feed came from.

    A DA or NDA model that may be skipped waits for the engagement model. If skipped, it has no preference.
    """
    windows = [_Window(bundle, clip) for bundle, clip in clips]
    _run([(each, source) for each in windows for source in each.sources if not each.waits(source)], scorer)
    _run([(each, source) for each in windows for source in each.open_branches()], scorer)
    return [Scores(each.clip.track, each.clip.index, each.found, reason=each.reason) for each in windows]


class _Window:
    def __init__(self, bundle: Bundle, clip: Clip) -> None:
        self.clip, self.reason, self._bundle_id = clip, clip.reason, bundle.id
        self._track = track = bundle.tracks[clip.track]
        self._skip_below = track.fusion.skip_below if isinstance(track.fusion, Engagement) else 0
        self.sources = [
            Source(name, view) for name, spec in track.models.items() for feed, view in clip.frames if feed == spec.feed
        ]
        self.found: dict[Source, Floats] = {}

    def request(self, source: Source) -> Request:
        frames = self.clip.frames[Source(self._track.models[source.name].feed, source.view)]
        return Request(ModelKey(self._bundle_id, self.clip.track, source.name), frames)

    def waits(self, source: Source) -> bool:
        return self._skip_below > 0 and source.name in BRANCHES

    def open_branches(self) -> Iterator[Source]:
        """Those that waited and have to run. The others get their scores here."""
        if engagement := list(self.found.values()):
            for source in filter(self.waits, self.sources):
                if np.mean(engagement, axis=0)[BRANCHES.index(source.name)] >= self._skip_below:
                    yield source
                else:
                    count = len(self._track.models[source.name].labels)
                    self.found[source] = np.full(count, 1 / count, np.float32)


def _run(planned: Sequence[tuple[_Window, Source]], scorer: Scorer) -> None:
    answers = scorer.score([window.request(source) for window, source in planned])
    for (window, source), answer in zip(planned, answers, strict=True):
        if answer is None:
            window.reason = Reason.MODEL_ERROR
        else:
            window.found[source] = answer
