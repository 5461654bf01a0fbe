"""Conditional Merging, the first step of section 3.3 of the multi-view VideoMAE paper.

A run of windows with the same top-1 label carries on across a gap on the condition that the label stays top-2 in it.
What was top-1 in that gap is noise, and so is a run with too little evidence.
"""

from collections import deque

import numpy as np

from cabinscope_core.manifest import Labelling, Merging
from cabinscope_core.windows import Floats, Fused
from cabinscope_localization.runs import Run


class MergingDecoder:
    def __init__(self, settings: Merging, labelling: Labelling) -> None:
        self._is_background = labelling.is_background
        self._max_gap = settings.max_gap_s / labelling.hop_s
        self._min_evidence = settings.min_evidence_s / labelling.hop_s
        self._run: Run | None = None
        self._gap: list[Fused] = []
        self._misses = 0

    def push(self, window: Fused) -> list[Run]:
        return self._take(deque([window]))

    def tentative(self) -> list[Run]:
        run = self._run
        return [run] if run and run.evidence >= self._min_evidence else []

    def finish(self) -> list[Run]:
        final: list[Run] = []
        while self._run:
            final += self.tentative()
            final += self._take(self._close())
        return final

    def _take(self, windows: deque[Fused]) -> list[Run]:
        final: list[Run] = []
        while windows:
            window = windows.popleft()
            assert window.distribution is not None
            first, second = top_two(window.distribution)
            if self._run is None:
                self._run = None if self._is_background[first] else Run.of(first, window)
            elif first == self._run.label:
                for each in (*self._gap, window):
                    self._run = self._run.through(each)
                self._gap, self._misses = [], 0
            else:
                self._gap.append(window)
                self._misses += second != self._run.label
                if self._misses > 1 or len(self._gap) > self._max_gap:  # One window may lack the label altogether.
                    final += self.tentative()
                    windows = self._close() + windows
        return final

    def _close(self) -> deque[Fused]:
        """The gap was not one after all, so its windows are read again."""
        unread, self._run, self._gap, self._misses = deque(self._gap), None, [], 0
        return unread


def top_two(distribution: Floats) -> tuple[int, int]:
    order = np.argsort(-distribution, kind="stable")
    return int(order[0]), int(order[:2][-1])
