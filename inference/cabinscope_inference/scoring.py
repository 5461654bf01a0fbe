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
from cabinscope_inference.classifying import Answer, Model
from cabinscope_inference.loading import ModelKey, load_model, model_keys

BATCH = 8

log = structlog.get_logger()


class Request(NamedTuple):
    key: ModelKey
    frames: Pixels
    has_face: bool = False


class Scorer(Protocol):
    def score(self, requests: Sequence[Request]) -> list[Answer]:
        """Probabilities for each request, or why there are none: the model failed on it, or saw no driver.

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

    def load_every_network(self) -> None:
        """For live video, in which a call must not wait for a checker to load."""
        for model in self._models.values():
            model.load_all()

    def score(self, requests: Sequence[Request]) -> list[Answer]:
        answers = {
            key: iter(score_batch(model, [request for request in requests if request.key == key]))
            for key, model in self._models.items()
        }
        return [next(answers[request.key]) for request in requests]


def score_batch(model: Model, requests: Sequence[Request]) -> list[Answer]:
    """Run one model. A clip on which it fails gets MODEL_ERROR, and does not fail the rest."""
    if not requests:
        return []
    with_face = {index for index, request in enumerate(requests) if request.has_face}
    try:
        return [
            answer if isinstance(answer, Reason) or np.isfinite(answer).all() else Reason.MODEL_ERROR
            for answer in model([request.frames for request in requests], with_face)
        ]
    except (RuntimeError, ValueError) as error:
        if len(requests) > 1:
            return [score_batch(model, [request])[0] for request in requests]
        log.warning("a model failed on a clip", cause=str(error))
        return [Reason.MODEL_ERROR]


def score_clips(clips: Sequence[tuple[Bundle, Clip]], scorer: Scorer) -> list[Scores]:
    """Run each model of each clip's track on each view that its feed came from.

    A DA or NDA model that may be skipped waits for the engagement model. If skipped, it has no preference.
    """
    windows = [_Window(bundle, clip) for bundle, clip in clips]
    _run([(each, source) for each in windows for source in each.sources if not each.waits(source)], scorer)
    _run([(each, source) for each in windows for source in each.open_branches()], scorer)
    return [
        Scores(each.clip.track, each.clip.index, each.found, reason=each.reason, faults=each.faults) for each in windows
    ]


class _Window:
    def __init__(self, bundle: Bundle, clip: Clip) -> None:
        self.clip, self.reason, self._bundle_id = clip, clip.reason, bundle.id
        self._track = track = bundle.tracks[clip.track]
        self._skip_below = track.fusion.skip_below if isinstance(track.fusion, Engagement) else 0
        self.sources = [
            Source(name, view) for name, spec in track.models.items() for feed, view in clip.frames if feed == spec.feed
        ]
        self.found: dict[Source, Floats] = {}
        self.faults = dict(clip.faults)

    def record(self, source: Source, answer: Answer) -> None:
        if not isinstance(answer, Reason):
            self.found[source] = answer
            return
        self.faults[source.view] = answer
        if self.reason is None or answer is Reason.MODEL_ERROR:  # A fault of ours is never hidden behind another.
            self.reason = answer

    def request(self, source: Source) -> Request:
        feed = Source(self._track.models[source.name].feed, source.view)
        key = ModelKey(self._bundle_id, self.clip.track, source.name)
        return Request(key, self.clip.frames[feed], feed in self.clip.with_face)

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
        window.record(source, answer)
