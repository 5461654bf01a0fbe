"""The fusion service. It keeps no state, so any number can run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cabinscope_core import metrics
from cabinscope_core.bus import Stream
from cabinscope_core.codec import Message
from cabinscope_core.service import Service
from cabinscope_core.windows import Fused
from cabinscope_fusion.rules import fuse

BATCH = 256


def run(service: Service) -> None:
    def fuse_one(message: Message[Any]) -> Message[Fused]:
        fused = fuse(message.body, service.bundles.get(message.bundle_id).tracks[message.body.track])
        if fused.reason:
            metrics.CLIPS_DROPPED.labels(service.name, fused.reason).inc()
        return replace(message, body=fused)

    def fuse_all(messages: Sequence[Message[Any]]) -> list[Message[Fused]]:
        return [fuse_one(message) for message in messages]

    service.report_backlog(Stream.SCORES)
    service.consume(Stream.SCORES, fuse_all, batch=BATCH, target=Stream.FUSED)
    service.run_until_stopped()
