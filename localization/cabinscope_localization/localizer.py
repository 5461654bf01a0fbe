"""Turns one track of one trip into segment events and unobserved spans.

The output depends only on the windows and their order, so a localizer can be rebuilt by replaying them.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from cabinscope_core.manifest import Labelling
from cabinscope_core.results import EventKind, Reason, Result, Segment, Unobserved, UnusableView
from cabinscope_core.windows import Fused
from cabinscope_localization.runs import Decoder, Run


class Event(NamedTuple):
    """`number` is the same in each event about one segment."""

    kind: EventKind
    number: int
    segment: Segment


Finding = Event | Unobserved


class Localizer:
    def __init__(
        self,
        name: str,
        labelling: Labelling,
        new_decoder: Callable[[], Decoder],
        min_confidence: float,
        bundle_id: str = "",
    ) -> None:
        self._name, self._labelling, self._new_decoder = name, labelling, new_decoder
        self._min_confidence, self._bundle_id = min_confidence, bundle_id
        self.windows = 0
        self._decoder: Decoder | None = None
        self._blind: tuple[int, Reason] | None = None
        self._announced: dict[int, Run] = {}
        self._numbers = itertools.count()
        self._duration_s: float | None = None
        self._faulty_windows: Counter[tuple[str, Reason]] = Counter()
        self._newest_faults: Mapping[str, Reason] = {}

    @property
    def processed_s(self) -> float:
        return self._seconds(self.windows)

    @property
    def blind_span(self) -> Unobserved | None:
        """The unobserved span that the newest window is in, as far as it has come."""
        return self._blind and Unobserved(self._name, self._seconds(self._blind[0]), self.processed_s, self._blind[1])

    @property
    def unusable_views(self) -> list[UnusableView]:
        """The totals so far. The last window of a trip runs to its end, so it can be longer or shorter than a hop."""
        hop_s = self._labelling.hop_s
        extra_s = self.processed_s - self.windows * hop_s
        totals = []
        for (view, reason), count in self._faulty_windows.items():
            duration_s = count * hop_s + (extra_s if self._newest_faults.get(view) == reason else 0)
            totals.append(UnusableView(self._name, view, reason, round(duration_s, 3)))
        return totals

    def push(self, window: Fused) -> list[Finding]:
        """Take the window with the index `self.windows`."""
        self._faulty_windows.update(window.faults.items())
        self._newest_faults = window.faults
        findings: list[Finding] = []
        if window.distribution is None:
            reason = window.reason or Reason.NO_FRAMES
            if self._blind is None or self._blind[1] != reason:
                findings += self._close()  # So no segment bridges an unobserved span.
                self._blind = self.windows, reason
        else:
            if self._decoder is None:
                findings += self._close()
                self._decoder = self._new_decoder()
            findings += self._announce(self._decoder.push(window), self._decoder.tentative())
        self.windows += 1
        return findings

    def finish(self, duration_s: float) -> list[Finding]:
        self._duration_s = duration_s
        return self._close()

    def _close(self) -> list[Finding]:
        """End the current stretch, observed or not."""
        decoder, blind, self._decoder, self._blind = self._decoder, self.blind_span, None, None
        if blind:
            return [blind]
        return self._announce(decoder.finish(), []) if decoder else []

    def _announce(self, final: list[Run], tentative: list[Run]) -> list[Finding]:
        """The events that take a client from what it has been told to what is now believed."""
        final, tentative = (
            [run for run in runs if run.confidence >= self._min_confidence] for runs in (final, tentative)
        )
        before, self._announced = self._announced, {}
        events: list[Finding] = []
        for position, run in enumerate(final + tentative):
            number = next((number for number, told in before.items() if told.overlaps(run)), None)
            if number is None:
                number = next(self._numbers)
                events.append(self._event(EventKind.STARTED, number, run))
            before.pop(number, None)
            if position < len(final):
                events.append(self._event(EventKind.ENDED, number, run))
            else:
                self._announced[number] = run
        return [*(self._event(EventKind.WITHDRAWN, number, run) for number, run in before.items()), *events]

    def _event(self, kind: EventKind, number: int, run: Run) -> Event:
        segment = Segment(
            self._name,
            self._labelling.labels[run.label],
            self._seconds(run.start),
            self._seconds(run.end),
            round(run.confidence, 3),
            tuple(sorted(run.views)),
            self._bundle_id,
        )
        return Event(kind, number, segment)

    def _seconds(self, index: int) -> float:
        if index == self.windows and self._duration_s is not None:
            return self._duration_s
        return round(index * self._labelling.hop_s, 3)


def result_of(findings: Iterable[Finding], duration_s: float, localizers: Iterable[Localizer]) -> Result:
    segments, unobserved = [], []
    for finding in findings:
        if isinstance(finding, Unobserved):
            unobserved.append(finding)
        elif finding.kind is EventKind.ENDED:
            segments.append(finding.segment)
    unusable = [total for localizer in localizers for total in localizer.unusable_views]
    return Result.of(duration_s, segments, unobserved, unusable)
