"""Chooses among candidate segments by their expected IoU, a fixed time behind the newest window.

Viterbi runs beside the ranker. Its runs announce an activity early, and stand as they are when they are longer than
any candidate, so that no length of activity is assumed. Until a run is settled, its `confidence` is its expected IoU.
"""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from cabinscope_core.manifest import Labelling, Viterbi
from cabinscope_core.windows import Fused
from cabinscope_localization.candidates import AFTER, BEFORE, LONGEST, calm_row, describe, propose, row_of
from cabinscope_localization.fitted import Fitted
from cabinscope_localization.runs import Run
from cabinscope_localization.viterbi import ViterbiDecoder

STRIDE = 2
"""Candidates are scored once in this many windows."""
SETTLE_AFTER = 14
"""Windows past a candidate's end, in which a better rival may still come."""
MIN_EXPECTED_IOU = 0.25
"""Below this a segment is likely to lower the overlap score."""


class CandidateScorer:
    """Scores the candidates of one stretch, each once its context has come."""

    def __init__(self, fitted: Fitted, floor: float) -> None:
        self._fitted, self._floor = fitted, floor
        self._views, self._is_background = fitted.description.views, fitted.description.labelling.is_background
        self._calm = calm_row(self._is_background, len(self._views))
        self._rows = deque([self._calm] * BEFORE, BEFORE + LONGEST + STRIDE + AFTER)
        self._present: deque[frozenset[str]] = deque([frozenset()] * BEFORE, self._rows.maxlen)
        self._first = self._stop = -1
        self.scored_until = 0
        """Every candidate that ends here or before has been given."""

    def push(self, window: Fused) -> list[Run]:
        if self._first < 0:
            self._first = self.scored_until = window.index
        self._rows.append(row_of(window, self._views))
        self._present.append(frozenset(window.views))
        self._stop = window.index + 1
        return self._score(self._stop - AFTER, 0) if self._stop - AFTER >= self.scored_until + STRIDE else []

    def finish(self) -> list[Run]:
        return self._score(self._stop, AFTER)

    def _score(self, last_end: int, padding: int) -> list[Run]:
        block, origin = np.array([*self._rows, *[self._calm] * padding]), self._stop - len(self._rows)
        ends = range(self.scored_until + 1 - origin, last_end + 1 - origin)
        self.scored_until = last_end
        found = propose(block, max(self._first - origin, BEFORE), ends, self._is_background)
        if not len(found.label):
            return []
        scores = self._fitted.expected_iou(describe(block, found, self._is_background))
        present = list(self._present)
        return [
            Run(label, origin + start, origin + end, score, frozenset().union(*present[start:end]))
            for label, start, end, score in zip(
                *(each[scores >= self._floor].tolist() for each in (*found, scores)), strict=True
            )
        ]


class RankingDecoder:
    def __init__(self, fitted: Fitted, labelling: Labelling) -> None:
        self._fitted = fitted
        self._scorer = CandidateScorer(fitted, MIN_EXPECTED_IOU)
        self._viterbi = ViterbiDecoder(Viterbi.model_construct(look_ahead_s=10 * labelling.hop_s), labelling)
        self._sketches: list[Run] = []  # Viterbi's final runs, until they are settled.
        self._open_sketches: list[Run] = []
        self._pending: list[Run] = []
        self._settled: list[Run] = []  # The last one, if there is any.

    def push(self, window: Fused) -> list[Run]:
        self._add(self._scorer.push(window), self._viterbi.push(window))
        self._open_sketches = self._viterbi.tentative()
        return self._settle(window.index + 1 - SETTLE_AFTER)

    def tentative(self) -> list[Run]:
        reached = self._settled[0].end if self._settled else 0
        return [
            run._replace(start=max(run.start, reached), confidence=self._fitted.confidence(run.confidence))
            for run in self._sketches + self._open_sketches
            if run.start >= reached or run.end > self._scorer.scored_until
        ]

    def finish(self) -> list[Run]:
        self._add(self._scorer.finish(), self._viterbi.finish())
        self._open_sketches = []
        return self._settle(self._scorer.scored_until)

    def _add(self, candidates: list[Run], sketches: list[Run]) -> None:
        self._pending += candidates
        self._sketches += sketches

    def _settle(self, due: int) -> list[Run]:
        """Decide on everything that ends at `due` or before."""
        sketches, pending = self._sketches + self._open_sketches, self._pending
        self._sketches = [run for run in self._sketches if run.end > due]
        self._pending = [run for run in pending if run.end > due]
        if len(self._sketches) + len(self._open_sketches) + len(self._pending) == len(sketches) + len(pending):
            return []
        reached = self._settled[0].end if self._settled else 0
        long = [run._replace(start=max(run.start, reached)) for run in sketches if run.end - run.start > LONGEST]
        # A candidate inside an activity that is still going on is only a part of it.
        going_on = [run for run in self._open_sketches if run.end > self._scorer.scored_until]
        whole = [run for run in pending if run.end > due or not any(_is_part(run, other) for other in going_on)]
        chosen = best_apart([run for run in whole if run.start >= reached], self._settled + long)
        final = sorted((run for run in chosen + long if reached < run.end <= due), key=lambda run: run.start)
        self._settled = final[-1:] or self._settled
        return [run._replace(confidence=self._fitted.confidence(run.confidence)) for run in final]


def best_apart(candidates: Iterable[Run], taken: Sequence[Run] = (), once_per_label: bool = False) -> list[Run]:
    """From the best down, each candidate that keeps clear of `taken` and of those chosen before it."""
    chosen = list(taken)
    for run in sorted(candidates, key=lambda each: -each.confidence):
        if not any(
            run.shared(other)
            or (run.label == other.label and (once_per_label or other.end == run.start or other.start == run.end))
            for other in chosen
        ):
            chosen.append(run)
    return chosen[len(taken) :]


def _is_part(run: Run, whole: Run) -> bool:
    return run.overlaps(whole) or 2 * run.shared(whole) > run.end - run.start
