"""Every Prometheus metric. No label ever holds a trip, vehicle or driver."""

from collections.abc import Iterator

import redis
from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cabinscope_core.bus import Bus, Stream

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)

CLIPS_IN = Counter("cabinscope_clips_in", "Windows that a service took in.", ["service"])
CLIPS_OUT = Counter("cabinscope_clips_out", "Windows that a service finished with.", ["service"])
CLIPS_DROPPED = Counter(
    "cabinscope_clips_dropped", "Windows that lost a view or a score, by reason.", ["service", "reason"]
)
MODEL_LATENCY = Histogram(
    "cabinscope_model_latency_seconds",
    "From a request to TorchServe to its answer, queueing included.",
    ["track", "model"],
    buckets=_SECONDS,
)
CAPTURE_TO_SEGMENT = Histogram(
    "cabinscope_capture_to_segment_seconds",
    "From reading the frames that decided an event to storing that event.",
    ["kind"],
    buckets=_SECONDS,
)
CAMERA_FAILURES = Counter("cabinscope_camera_failures", "Times that a live camera was lost, or began to fail anew.")


def count_cut(reason: str | None) -> None:
    """Ingest has cut one clip, and is done with it."""
    CLIPS_IN.labels("ingest").inc()
    CLIPS_OUT.labels("ingest").inc()
    if reason:
        CLIPS_DROPPED.labels("ingest", reason).inc()


class BacklogCollector(Collector):
    """Asks Redis about one stream at each scrape."""

    def __init__(self, bus: Bus, stream: Stream) -> None:
        self._bus, self._stream = bus, stream

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            backlog = self._bus.backlog(self._stream)
        except redis.RedisError:
            return  # No reading is better than a false zero.
        for name, meaning, value in (
            ("backlog_clips", "Windows that wait on a stream or are in hand.", backlog.messages),
            ("oldest_clip_age_seconds", "How long the oldest of them has waited.", backlog.oldest_age_s),
        ):
            family = GaugeMetricFamily(f"cabinscope_{name}", meaning, labels=["stream"])
            family.add_metric([self._stream], value)
            yield family
