"""The likeliest sequence of labels when each change has a cost, decided a fixed time behind the newest window."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cabinscope_core.manifest import Labelling, Viterbi
from cabinscope_core.windows import Floats, Fused
from cabinscope_localization.runs import Run

FLOOR = 0.02
"""Added to each probability, so that one overconfident window cannot outvote its neighbours."""


class _Pending(NamedTuple):
    window: int
    distribution: Floats
    views: frozenset[str]


class ViterbiDecoder:
    def __init__(self, settings: Viterbi, labelling: Labelling) -> None:
        hop_s = labelling.hop_s
        self._is_background = is_background = [label in labelling.background for label in labelling.labels]
        self._switch_cost = settings.switch_cost / hop_s
        self._lag = max(1, round(settings.look_ahead_s / hop_s))
        self._labels = np.arange(len(is_background))
        self._score = np.where(is_background, 0.0, -self._switch_cost)
        # Row c is the best labelling of the pending windows that ends in label c.
        self._paths = np.empty((len(is_background), 0), np.intp)
        self._pending: deque[_Pending] = deque()
        self._open: Run | None = None

    def push(self, window: Fused) -> list[Run]:
        assert window.distribution is not None
        best = self._score.argmax()
        switched = self._score[best] - self._switch_cost
        before = np.where(self._score >= switched, self._labels, best)
        self._score = np.maximum(self._score, switched) + np.log(window.distribution + FLOOR)
        self._paths = np.concatenate([self._paths[before], self._labels[:, None]], axis=1)
        self._pending.append(_Pending(window.index, window.distribution, frozenset(window.views)))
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

    def _extend(self, labels: Iterable[int], windows: Iterable[_Pending]) -> list[Run]:
        """The open run, carried on through these windows. A run's confidence is its mean probability."""
        runs = [self._open] if self._open else []
        for label, (index, distribution, views) in zip(labels, windows, strict=True):
            probability = distribution.item(label)
            if runs and (run := runs[-1]).label == label:
                mean = run.confidence + (probability - run.confidence) / (index + 1 - run.start)
                runs[-1] = Run(label, run.start, index + 1, mean, run.views | views)
            else:
                runs.append(Run(label, index, index + 1, probability, views))
        return runs

    def _activities(self, runs: list[Run]) -> list[Run]:
        return [run for run in runs if not self._is_background[run.label]]
