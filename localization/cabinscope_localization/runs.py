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

    @classmethod
    def of(cls, label: int, window: Fused) -> "Run":
        return cls(label, window.index, window.index, 0.0, frozenset()).through(window)

    def through(self, window: Fused) -> "Run":
        """The run carried on through the next window. Its confidence is the label's mean probability."""
        assert window.distribution is not None
        mean = (self.evidence + window.distribution.item(self.label)) / (self.end + 1 - self.start)
        return Run(self.label, self.start, self.end + 1, mean, self.views.union(window.views))

    @property
    def evidence(self) -> float:
        return self.confidence * (self.end - self.start)

    def shared(self, other: "Run") -> int:
        """How many windows are in both, whatever their labels."""
        return max(0, min(self.end, other.end) - max(self.start, other.start))

    def overlaps(self, other: "Run") -> bool:
        return self.label == other.label and self.shared(other) > 0


class Decoder(Protocol):
    """Finds the activities in one unbroken stretch of observed windows."""

    def push(self, window: Fused) -> list[Run]:
        """Take the next window, and give the runs that it makes final."""

    def tentative(self) -> list[Run]:
        """The runs that look likely and are not final yet."""

    def finish(self) -> list[Run]:
        """The stretch is over: give the rest of its runs."""
