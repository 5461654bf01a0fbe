"""The likeliest sequence of labels when each activity costs something to start, decided a fixed time late."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from cabinscope_core.manifest import Labelling, Viterbi
from cabinscope_core.windows import Fused
from cabinscope_localization.runs import Run

BACKGROUND_FLOOR = 0.02
"""Added to the background's probability, so that one overconfident window cannot make a segment."""
RUN_UP = 0.8
"""An opening window with less than this share of the next one's probability is run-up."""


class ViterbiDecoder:
    def __init__(self, settings: Viterbi, labelling: Labelling) -> None:
        self._is_background = labelling.is_background
        costs = np.array([settings.start_costs.get(label, settings.start_cost) for label in labelling.labels])
        self._start_cost = np.where(self._is_background, 0, costs / labelling.hop_s)
        self._floor = np.where(self._is_background, BACKGROUND_FLOOR, settings.floor)
        self._run_up = RUN_UP if settings.skip_run_up else 0
        self._lag = max(1, round(settings.look_ahead_s / labelling.hop_s))
        self._labels = np.arange(len(labelling.labels))
        self._score = -self._start_cost
        # Row c is the best labelling of the pending windows that ends in label c.
        self._paths = np.empty((len(labelling.labels), 0), np.intp)
        self._pending: deque[Fused] = deque()
        self._open: Run | None = None

    def push(self, window: Fused) -> list[Run]:
        assert window.distribution is not None
        best = self._score.argmax()
        switched = self._score[best] - self._start_cost
        before = np.where(self._score >= switched, self._labels, best)
        self._score = np.maximum(self._score, switched) + np.log(window.distribution + self._floor)
        self._paths = np.concatenate([self._paths[before], self._labels[:, None]], axis=1)
        self._pending.append(window)
        return self._decide_oldest() if len(self._pending) > self._lag else []

    def tentative(self) -> list[Run]:
        return self._activities(self._extend(self._paths[self._score.argmax()].tolist(), self._pending))

    def finish(self) -> list[Run]:
        return self.tentative()

    def _decide_oldest(self) -> list[Run]:
        label = int(self._paths[self._score.argmax(), 0])
        # Paths that disagree with the decision are out. Their labels can come back only by a switch.
        self._score = np.where(self._paths[:, 0] == label, self._score - self._score.max(), -np.inf)
        self._paths = self._paths[:, 1:]
        *closed, self._open = self._extend([label], [self._pending.popleft()])
        return self._activities(closed)

    def _extend(self, labels: Iterable[int], windows: Iterable[Fused]) -> list[Run]:
        """The open run, carried on through these windows. A background run only separates the others."""
        runs = [self._open] if self._open else []
        for label, window in zip(labels, windows, strict=True):
            if not runs or runs[-1].label != label:
                runs.append(Run.of(label, window))
            elif not self._is_background[label]:
                run, fresh = runs[-1], Run.of(label, window)
                only_run_up = run.end - run.start == 1 and run.confidence < self._run_up * fresh.confidence
                runs[-1] = fresh if only_run_up else run.through(window)
        return runs

    def _activities(self, runs: list[Run]) -> list[Run]:
        return [run for run in runs if not self._is_background[run.label]]
