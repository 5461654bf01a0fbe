"""Localizes a whole recording at once: by the live code, or with each activity exactly once."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cabinscope_core.manifest import Labelling, Method, Viterbi
from cabinscope_core.results import Result
from cabinscope_core.windows import Fused
from cabinscope_localization.candidates import LONGEST
from cabinscope_localization.fitted import Fitted
from cabinscope_localization.localizer import Localizer, result_of
from cabinscope_localization.methods import new_decoder, new_localizer
from cabinscope_localization.once import conditional_decision, restore_missing_labels
from cabinscope_localization.ranking import CandidateScorer, best_apart
from cabinscope_localization.runs import Run

_FAINTEST = 0.01
"""When each activity is known to be there, even this expected IoU beats leaving one out."""


def localize(
    track: str,
    labelling: Labelling,
    windows: Sequence[Fused],
    duration_s: float,
    method: Method,
    fitted: Fitted | None,
    once_per_class: bool = False,
) -> Result:
    if once_per_class:
        chosen = _Chosen(_best_of_each(windows, fitted) if fitted else _by_the_paper(windows, labelling, method))
        localizer = Localizer(track, labelling, lambda: chosen, min_confidence=0)
    else:
        localizer = new_localizer(track, labelling, method, fitted)
    findings = [finding for window in windows for finding in localizer.push(window)]
    return result_of(findings + localizer.finish(duration_s), duration_s, [localizer])


def stretches(windows: Sequence[Fused]) -> Iterator[list[Fused]]:
    """The unbroken runs of observed windows."""
    return (list(group) for seen, group in groupby(windows, key=lambda each: each.distribution is not None) if seen)


def _by_the_paper(windows: Sequence[Fused], labelling: Labelling, method: Method) -> list[Run]:
    runs: list[Run] = []
    for stretch in stretches(windows):
        decoder = new_decoder(labelling, method, None)
        runs += [run for window in stretch for run in decoder.push(window)] + decoder.finish()
    return restore_missing_labels(conditional_decision(runs, windows), windows, labelling)


def _best_of_each(windows: Sequence[Fused], fitted: Fitted) -> list[Run]:
    """The same two ideas, with the ranker as the judge."""
    runs: list[Run] = []
    for stretch in stretches(windows):
        scorer = CandidateScorer(fitted, _FAINTEST)
        runs += [run for window in stretch for run in scorer.push(window)] + scorer.finish()
    long = [
        run for run in _by_the_paper(windows, fitted.description.labelling, Viterbi()) if run.end - run.start > LONGEST
    ]
    chosen = long + best_apart(runs, long, once_per_label=True)
    return [run._replace(confidence=fitted.confidence(run.confidence)) for run in chosen]


class _Chosen:
    """A decoder that gives runs which are already decided, so that the localizer can turn them into segments."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._by_end, self._latest = {run.end: run for run in runs}, 0

    def push(self, window: Fused) -> list[Run]:
        self._latest = window.index + 1
        return self._ending_at(window.index)

    def tentative(self) -> list[Run]:
        return []

    def finish(self) -> list[Run]:
        return self._ending_at(self._latest)

    def _ending_at(self, index: int) -> list[Run]:
        return [self._by_end.pop(index)] if index in self._by_end else []
