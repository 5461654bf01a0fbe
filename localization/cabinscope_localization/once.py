"""The last two steps of section 3.3 of the multi-view VideoMAE paper.

Both assume that each activity happens exactly once, as in the AI City contest. On a real trip they would drop repeats
and invent offences, so no service uses them, and they see the whole recording.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby

from cabinscope_core.manifest import Labelling
from cabinscope_core.windows import Fused
from cabinscope_localization.merging import top_two
from cabinscope_localization.runs import Run


def conditional_decision(runs: Sequence[Run], windows: Sequence[Fused]) -> list[Run]:
    """Of each label's runs, keep the one with the most probability in windows where it is top-1 or top-2."""

    def support(run: Run) -> float:
        inside = [each.distribution for each in windows[run.start : run.end] if each.distribution is not None]
        return sum(each.item(run.label) for each in inside if run.label in top_two(each))

    return sorted({run.label: run for run in sorted(runs, key=support)}.values(), key=lambda run: run.start)


def restore_missing_labels(runs: Sequence[Run], windows: Sequence[Fused], labelling: Labelling) -> list[Run]:
    """Give each label that has no run its strongest stretch as top-1 or top-2, in time that no run has taken."""
    restored = list(runs)
    missing = {label for label, calm in enumerate(labelling.is_background) if not calm} - {run.label for run in runs}
    tops = [() if each.distribution is None else top_two(each.distribution) for each in windows]
    for run in runs:
        tops[run.start : run.end] = [()] * (run.end - run.start)
    stretches = [run for label in sorted(missing) for run in _stretches(label, windows, tops)]
    for run in sorted(stretches, key=lambda each: -each.evidence):
        if run.label in missing and not any(run.shared(other) for other in restored):
            restored.append(run)
            missing.remove(run.label)
    return sorted(restored, key=lambda run: run.start)


def _stretches(label: int, windows: Sequence[Fused], tops: Sequence[tuple[int, ...]]) -> Iterator[Run]:
    for present, group in groupby(windows, key=lambda window: label in tops[window.index]):
        if present:
            first, *rest = group
            yield reduce(Run.through, rest, Run.of(label, first))
