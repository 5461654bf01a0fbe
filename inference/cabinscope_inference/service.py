"""The inference service: sends clips to TorchServe and publishes their scores. It keeps no state."""

import time
from collections.abc import Sequence

import numpy as np

from cabinscope_core import metrics
from cabinscope_core.bundle import Bundle
from cabinscope_core.bus import Stream
from cabinscope_core.codec import Message
from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.service import Service
from cabinscope_core.windows import Clip, Reason, Scores
from cabinscope_inference.loading import clip_shape, model_keys
from cabinscope_inference.scoring import BATCH, Request, Scorer, score_clips
from cabinscope_inference.torchserve.scorer import TorchServeScorer


def run(service: Service) -> None:
    settings = service.settings
    scorer = TorchServeScorer(settings.torchserve_host, settings.torchserve_port)

    def score(messages: Sequence[Message[Clip]]) -> list[Message[Scores]]:
        now = time.time()
        clips = [each.body.shed() if each.expires_at and each.expires_at < now else each.body for each in messages]
        bundles = [service.bundles.get(each.bundle_id) for each in messages]
        scored = score_clips(list(zip(bundles, clips, strict=True)), scorer)
        for reason in (Reason.MODEL_ERROR, Reason.SHED):
            metrics.CLIPS_DROPPED.labels(service.name, reason).inc(sum(each.reason is reason for each in scored))
        return [Message(m.trip_id, m.bundle_id, m.captured_at, body) for m, body in zip(messages, scored, strict=True)]

    bundle = Bundle.open(settings.bundle)
    while not _answers(scorer, bundle):
        if service.stopping.wait(0.2):
            return
    service.consume(Stream.CLIPS, score, batch=BATCH, target=Stream.SCORES)
    service.run_until_stopped()


def _answers(scorer: Scorer, bundle: Bundle) -> bool:
    """Whether every model scores a blank clip. TorchServe's own ping passes even when one cannot load."""
    keys = model_keys(bundle)
    try:
        answers = scorer.score([Request(key, np.zeros(clip_shape(bundle, key), np.uint8)) for key in keys])
    except UnavailableError:
        return False
    for key, answer in zip(keys, answers, strict=True):
        if answer is None:
            raise InputError(f"the model {key.model} of the track {key.track} fails on a blank clip")
    return True
