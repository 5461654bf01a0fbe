"""What users get back: trips, segments, unobserved spans and the events that announce them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from cabinscope_core.windows import Reason


class Status(StrEnum):
    PROCESSING = "processing"
    COMPLETE = "complete"
    PARTIAL = "partial"
    FAILED = "failed"


class EventKind(StrEnum):
    STARTED = "started"
    ENDED = "ended"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Segment:
    """One activity of the driver. Times count from the trip's first frame."""

    track: str
    label: str
    start_s: float
    end_s: float
    confidence: float
    views: tuple[str, ...]
    bundle_id: str


@dataclass(frozen=True)
class Unobserved:
    """A span in which a track had no usable picture or score."""

    track: str
    start_s: float
    end_s: float
    reason: Reason


@dataclass(frozen=True)
class Result:
    """All that was found in one trip, in order of time."""

    duration_s: float
    segments: tuple[Segment, ...]
    unobserved: tuple[Unobserved, ...]

    @classmethod
    def of(cls, duration_s: float, segments: Iterable[Segment], unobserved: Iterable[Unobserved]) -> Self:
        return cls(duration_s, tuple(sorted(segments, key=_by_start)), tuple(sorted(unobserved, key=_by_start)))

    @property
    def status(self) -> Status:
        return Status.PARTIAL if self.unobserved else Status.COMPLETE

    def of_track(self, track: str) -> Self:
        segments = tuple(each for each in self.segments if each.track == track)
        return type(self)(self.duration_s, segments, tuple(each for each in self.unobserved if each.track == track))

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {"status": self.status, **asdict(self)}


@dataclass(frozen=True)
class Trip:
    """One vehicle's recording, and how far the cluster has got with it."""

    trip_id: str
    vehicle_id: str
    driver_id: str
    bundle_id: str
    views: tuple[str, ...]
    status: Status
    created_at: datetime
    duration_s: float
    processed_s: float
    error: str
    live: bool


@dataclass(frozen=True)
class TripSegment:
    """A segment, with whose it is. One from a live trip has the time of day as well."""

    segment_id: str
    trip_id: str
    vehicle_id: str
    driver_id: str
    segment: Segment
    start_time: datetime | None
    end_time: datetime | None


@dataclass(frozen=True)
class SegmentEvent(TripSegment):
    """A segment started, ended or was withdrawn. Watching from `cursor` gives the events after this one."""

    kind: EventKind
    cursor: str


@dataclass(frozen=True)
class SegmentFilter:
    """A segment must match every field that is set. `since` and `until` bound its trip's creation time."""

    trip_id: str = ""
    vehicle_id: str = ""
    driver_id: str = ""
    track: str = ""
    labels: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None


def _by_start(span: Segment | Unobserved) -> tuple[float, str]:
    return span.start_s, span.track
