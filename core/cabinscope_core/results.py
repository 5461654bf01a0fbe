"""What users get back: trips, segments, unobserved spans and the events that announce them."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, asdict, dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple, Self


class Reason(StrEnum):
    """Why a span is unobserved, or a view unusable."""

    NO_FRAMES = "no_frames"
    DAMAGED = "damaged"
    TRUNCATED = "truncated"
    COVERED = "covered"
    FROZEN = "frozen"
    DARK = "dark"
    BLURRED = "blurred"
    NOISE = "noise"
    ROTATED = "rotated"
    NO_FACE = "no_face"
    NO_DRIVER = "no_driver"
    UNKNOWN_DRIVER = "unknown_driver"
    SHED = "shed"
    MODEL_ERROR = "model_error"


class Status(StrEnum):
    PROCESSING = "processing"
    COMPLETE = "complete"
    PARTIAL = "partial"
    FAILED = "failed"


class EventKind(StrEnum):
    STARTED = "started"
    ENDED = "ended"
    WITHDRAWN = "withdrawn"
    REVIEWED = "reviewed"


class Verdict(StrEnum):
    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Span(NamedTuple):
    label: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Review:
    """Who judged a segment, and when. `original` is what the model reported, or None if a reviewer added it."""

    verdict: Verdict
    reviewer: str
    token_id: str
    reviewed_at: datetime
    original: Span | None


@dataclass(frozen=True)
class Segment:
    """One activity of the driver, as a reviewer left it if there was one. Times count from the trip's first frame."""

    track: str
    label: str
    start_s: float
    end_s: float
    confidence: float
    views: tuple[str, ...]
    bundle_id: str
    top_speed_kmh: float | None = None
    review: Review | None = None

    @property
    def span(self) -> Span:
        return Span(self.label, self.start_s, self.end_s)

    @property
    def verdict(self) -> Verdict:
        return self.review.verdict if self.review else Verdict.UNREVIEWED


@dataclass(frozen=True)
class Unobserved:
    """A span in which a track had no usable picture or score."""

    track: str
    start_s: float
    end_s: float
    reason: Reason


@dataclass(frozen=True, order=True)
class UnusableView:
    """For how long in all a track could not use a view for one reason. Another view may have covered for it."""

    track: str
    view: str
    reason: Reason
    duration_s: float


@dataclass(frozen=True)
class Result:
    """All that was found in one trip, in order of time."""

    duration_s: float
    segments: tuple[Segment, ...]
    unobserved: tuple[Unobserved, ...]
    unusable_views: tuple[UnusableView, ...] = ()

    @classmethod
    def of(
        cls,
        duration_s: float,
        segments: Iterable[Segment],
        unobserved: Iterable[Unobserved],
        unusable_views: Iterable[UnusableView] = (),
    ) -> Self:
        return cls(
            duration_s,
            tuple(sorted(segments, key=_by_start)),
            tuple(sorted(unobserved, key=_by_start)),
            tuple(sorted(unusable_views)),
        )

    @property
    def status(self) -> Status:
        return Status.PARTIAL if self.unobserved else Status.COMPLETE

    def of_track(self, track: str) -> Self:
        return self.of(
            self.duration_s,
            (segment for segment in self.segments if segment.track == track),
            (span for span in self.unobserved if span.track == track),
            (view for view in self.unusable_views if view.track == track),
        )

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {"status": self.status, **plain(self)}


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
    """Something happened to a segment. Watching from `cursor` gives the events after this one."""

    kind: EventKind
    cursor: str


@dataclass(frozen=True)
class SegmentFilter:
    """A segment must match every field that is set; but an unknown speed passes `min_speed_kmh`.

    `since` and `until` bound its trip's creation. `after` and `before` bound its own start, which for an upload is
    also the trip's creation.
    """

    trip_id: str = ""
    vehicle_id: str = ""
    driver_id: str = ""
    track: str = ""
    labels: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    _: KW_ONLY
    after: datetime | None = None
    before: datetime | None = None
    min_duration_s: float = 0
    min_confidence: float = 0
    min_speed_kmh: float = 0
    verdicts: tuple[Verdict, ...] = ()


@dataclass(frozen=True)
class Receipt:
    """What was erased, and what lies beyond the cluster's reach: the exports and bundles that drew on it."""

    erased_at: datetime
    trip_ids: tuple[str, ...]
    segments: int
    disconnected_vehicles: tuple[str, ...]
    exports: tuple[str, ...]
    bundles: tuple[str, ...]


def plain(value: Any) -> dict[str, Any]:
    """One of the classes above, in the types that JSON has."""

    def simple(field: object) -> object:
        if isinstance(field, Span):
            return field._asdict()
        return field.isoformat() if isinstance(field, datetime) else field

    return asdict(value, dict_factory=lambda fields: {name: simple(field) for name, field in fields})


def _by_start(span: Segment | Unobserved) -> tuple[float, str]:
    return span.start_s, span.track
