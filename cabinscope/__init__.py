"""Cabinscope tells a fleet what its drivers did, and when, from cabin cameras."""

from typing import TYPE_CHECKING, Any

from cabinscope_core.cameras import Camera, CameraStatus
from cabinscope_core.errors import (
    CabinscopeError,
    ForbiddenError,
    InputError,
    LimitError,
    NoResultError,
    NotFoundError,
    UnauthenticatedError,
    UnavailableError,
)
from cabinscope_core.results import (
    EventKind,
    Receipt,
    Result,
    Review,
    Segment,
    SegmentEvent,
    SegmentFilter,
    Span,
    Status,
    Trip,
    TripSegment,
    Unobserved,
    UnusableView,
    Verdict,
)
from cabinscope_core.views import Crop, Side, View

if TYPE_CHECKING:
    from cabinscope.analysis import analyze
    from cabinscope.client import Client

__all__ = [
    "CabinscopeError",
    "Camera",
    "CameraStatus",
    "Client",
    "Crop",
    "EventKind",
    "ForbiddenError",
    "InputError",
    "LimitError",
    "NoResultError",
    "NotFoundError",
    "Receipt",
    "Result",
    "Review",
    "Segment",
    "SegmentEvent",
    "SegmentFilter",
    "Side",
    "Span",
    "Status",
    "Trip",
    "TripSegment",
    "UnauthenticatedError",
    "UnavailableError",
    "Unobserved",
    "UnusableView",
    "Verdict",
    "View",
    "analyze",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """A client should not wait for the decoders and models to import, nor `--help` for either."""
        if name == "analyze":
            from cabinscope.analysis import analyze

            return analyze
        if name == "Client":
            from cabinscope.client import Client

            return Client
        raise AttributeError(f"module 'cabinscope' has no attribute {name!r}")
