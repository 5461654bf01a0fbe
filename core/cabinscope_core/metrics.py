"""Every Prometheus metric. No label ever holds a trip, vehicle or driver."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cabinscope_core.bus import Bus, Stream
from cabinscope_core.redis_client import REDIS_ERRORS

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
CAMERAS = Gauge("cabinscope_cameras", "Live cameras in the whole cluster, by whether video is coming.", ["state"])
WINDOWS = Counter("cabinscope_windows", "Windows that localization took in, by whether they were observed.", ["state"])


def count_cut(reason: str | None) -> None:
    """Ingest has cut one clip, and is done with it."""
    CLIPS_IN.labels("ingest").inc()
    CLIPS_OUT.labels("ingest").inc()
    if reason:
        CLIPS_DROPPED.labels("ingest", reason).inc()


class BacklogCollector(Collector):
    """Asks Redis about some streams at each scrape."""

    def __init__(self, bus: Bus, streams: Sequence[Stream]) -> None:
        self._bus, self._streams = bus, streams

    def collect(self) -> Iterator[GaugeMetricFamily]:
        size = GaugeMetricFamily("cabinscope_backlog_clips", "Windows that wait or are in hand.", labels=["stream"])
        age = GaugeMetricFamily(
            "cabinscope_oldest_clip_age_seconds", "How long the oldest has waited.", labels=["stream"]
        )
        with suppress(*REDIS_ERRORS):  # No reading is better than a false zero.
            for stream in self._streams:
                backlog = self._bus.backlog(stream)
                size.add_metric([stream], backlog.messages)
                age.add_metric([stream], backlog.oldest_age_s)
        yield from (size, age)
