"""The inference service: sends clips to TorchServe and publishes their scores. It keeps no state."""

import time
from collections.abc import Sequence

import numpy as np

from cabinscope_core import metrics
from cabinscope_core.bundle import Bundle
from cabinscope_core.bus import Stream
from cabinscope_core.codec import Message
from cabinscope_core.database import Database, activations
from cabinscope_core.results import Reason
from cabinscope_core.service import Service
from cabinscope_core.windows import Clip, Scores
from cabinscope_inference.loading import clip_shape, model_keys
from cabinscope_inference.scoring import BATCH, Request, score_clips
from cabinscope_inference.torchserve.scorer import TorchServeScorer
from cabinscope_inference.turns import LiveFirst

LOOK_EVERY_S = 0.25


def run(service: Service) -> None:
    inference = _Inference(service)
    bundle = service.bundles.start_with_one(inference.database)
    while not inference.answers(bundle):
        if service.stopping.wait(LOOK_EVERY_S):
            return
    service.report_backlog(Stream.CLIPS, Stream.LIVE)
    service.consume(Stream.LIVE, inference.score_live, batch=BATCH, target=Stream.SCORES)
    service.consume(Stream.CLIPS, inference.score_uploads, batch=BATCH, target=Stream.SCORES)
    service.repeat(inference.confirm_proposed_bundle)
    service.run_until_stopped()


class _Inference:
    def __init__(self, service: Service) -> None:
        self._service, self.database, self._turns = service, Database(service.settings), LiveFirst()
        self._scorer = TorchServeScorer(service.settings.torchserve_host, service.settings.torchserve_port)

    def answers(self, bundle: Bundle) -> bool:
        """Whether every model scores a blank clip. TorchServe's own ping passes even when one cannot load."""
        return all(
            self._scorer.answers(Request(key, np.zeros(clip_shape(bundle, key), np.uint8)))
            for key in model_keys(bundle)
        )

    def confirm_proposed_bundle(self) -> None:
        with self.database.reading() as db:
            proposed = activations.proposed(db)
        for bundle_id in proposed:
            if self.answers(self._service.bundles.get(bundle_id)):
                with self.database.writing() as db:
                    activations.confirm(db, bundle_id)
        self._service.stopping.wait(LOOK_EVERY_S)

    def score_live(self, messages: Sequence[Message[Clip]]) -> list[Message[Scores]]:
        with self._turns.live():
            return self._score(messages)

    def score_uploads(self, messages: Sequence[Message[Clip]]) -> list[Message[Scores]]:
        scored: list[Message[Scores]] = []
        while len(scored) < len(messages):
            with self._turns.upload():
                scored += self._score(messages[len(scored) :][: 1 if self._turns.is_live else None])
        return scored

    def _score(self, messages: Sequence[Message[Clip]]) -> list[Message[Scores]]:
        now = time.time()
        clips = [each.body.shed() if each.expires_at and each.expires_at < now else each.body for each in messages]
        bundles = [self._service.bundles.get(each.bundle_id) for each in messages]
        scored = score_clips(list(zip(bundles, clips, strict=True)), self._scorer)
        for reason in (Reason.MODEL_ERROR, Reason.SHED):
            metrics.CLIPS_DROPPED.labels(self._service.name, reason).inc(sum(each.reason is reason for each in scored))
        return [Message(m.trip_id, m.bundle_id, m.captured_at, body) for m, body in zip(messages, scored, strict=True)]
