"""The contract between a localization method and the localizer that announces what it finds."""

from typing import NamedTuple, Protocol

from cabinscope_core.windows import Fused


class Run(NamedTuple):
    """Windows `start` to `end` (exclusive) show the activity with the index `label`."""

    label: int
    start: int
    end: int
    confidence: float
    views: frozenset[str]

    def overlaps(self, other: "Run") -> bool:
        return self.label == other.label and self.start < other.end and other.start < self.end


class Decoder(Protocol):
    """Finds the activities in one unbroken stretch of observed windows."""

    def push(self, window: Fused) -> list[Run]:
        """Take the next window, and give the runs that it makes final."""

    def tentative(self) -> list[Run]:
        """The runs that look likely and are not final yet."""

    def finish(self) -> list[Run]:
        """The stretch is over: give the rest of its runs."""
