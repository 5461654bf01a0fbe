"""Sets a new bundle beside an old one, on drivers that neither has seen."""

from dataclasses import dataclass

from cabinscope import outcomes
from cabinscope.analysis import OnProgress
from cabinscope_core.bundle import Bundle
from cabinscope_core.errors import InputError
from cabinscope_training.datasets import Dataset
from cabinscope_training.evaluation import evaluate, found_by_label


@dataclass(frozen=True)
class Figures:
    """Recall is the share of true segments that a reported one of the same label overlaps."""

    recall: float
    recall_by_label: dict[str, float]
    false_segments_per_hour: float


@dataclass(frozen=True)
class Comparison:
    drivers: list[str]
    seconds: int
    segments_by_label: dict[str, int]
    old: Figures
    new: Figures

    @property
    def worse(self) -> list[str]:
        """The ways in which the new one is. A gain in one figure does not make up for a loss in the other."""
        faults = {
            "finds fewer of the true segments": self.new.recall < self.old.recall,
            "reports more false segments": self.new.false_segments_per_hour > self.old.false_segments_per_hour,
        }
        return [fault for fault, holds in faults.items() if holds]


def compare(old: Bundle, new: Bundle, dataset: Dataset, track: str | None, advance: OnProgress) -> Comparison:
    names = [_track(each, dataset, track) for each in (old, new)]
    unseen = dataset.without([*old.tracks[names[0]].trained_on, *new.tracks[names[1]].trained_on])
    if not unseen.recordings:
        raise InputError("each of these drivers was trained on: train with --fold or --hold-out, or use other video")
    before = outcomes.of_track(old, names[0], unseen, lambda done, total: advance(done, 2 * total))
    after = outcomes.of_track(new, names[1], unseen, lambda done, total: advance(total + done, 2 * total))
    found = [found_by_label(each, dataset.background) for each in (before, after)]
    if not all(found):
        raise InputError(f"no activity is labelled for the drivers that neither has seen: {', '.join(unseen.drivers)}")
    reports = [evaluate(each, dataset.background) for each in (before, after)]
    old_figures, new_figures = (
        Figures(
            report.segment_recall or 0,
            {label: sum(hits) / len(hits) for label, hits in its.items()},
            report.false_segments_per_hour,
        )
        for report, its in zip(reports, found, strict=True)
    )
    counts = {label: len(hits) for label, hits in sorted(found[0].items())}
    return Comparison(unseen.drivers, reports[0].seconds, counts, old_figures, new_figures)


def _track(bundle: Bundle, dataset: Dataset, wanted: str | None) -> str:
    """A lone track is taken whatever its name and labels: knowing none of the data's is a result too."""
    return outcomes.track_for(bundle, dataset, wanted) if len(bundle.tracks) > 1 else next(iter(bundle.tracks))
