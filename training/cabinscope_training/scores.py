"""Saved scores as recordings: finding them, fusing them again, and localizing them by any method."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cabinscope_core.errors import InputError
from cabinscope_core.manifest import Method, Ranker, ViewRule
from cabinscope_core.results import Reason, Result
from cabinscope_core.score_files import ScoreFile
from cabinscope_core.windows import Fused
from cabinscope_fusion.rules import combine_views
from cabinscope_localization import offline
from cabinscope_localization.fitted import Fitted
from cabinscope_training.datasets import Dataset, Recording
from cabinscope_training.evaluation import Outcome


@dataclass(frozen=True)
class Localization:
    """How to turn scores into segments. With no method, each file's own is used."""

    method: Method | None = None
    fitted: Fitted | None = None
    once_per_class: bool = False

    def run(self, name: str, scores: ScoreFile) -> tuple[list[Fused], Result]:
        method, fusion = self.method or scores.notes.localizer, scores.notes.fusion
        if self.fitted:
            self.fitted.check_fits(scores.labelling, name)
            method, fusion = (
                Ranker(min_confidence=self.fitted.description.min_confidence),
                self.fitted.description.fusion,
            )
        windows = fused(scores, fusion)
        result = offline.localize(
            scores.notes.track, scores.labelling, windows, scores.duration_s, method, self.fitted, self.once_per_class
        )
        return windows, replace(result, unusable_views=scores.notes.unusable_views)

    def outcome(self, recording: Recording, scores: ScoreFile) -> Outcome:
        return Outcome(recording, scores.labelling, *self.run(recording.name, scores))


def fused(scores: ScoreFile, rule: ViewRule) -> list[Fused]:
    seen = {view: (~np.isnan(rows[:, 0])).tolist() for view, rows in scores.views.items()}
    windows, reason = [], Reason.NO_FRAMES
    for index in range(scores.windows):
        views = {view: rows[index] for view, rows in scores.views.items() if index < len(rows) and seen[view][index]}
        reason = scores.notes.reasons.get(index, reason)
        if views:
            windows.append(Fused(scores.notes.track, index, combine_views(views, rule, scores.labelling), views))
        else:
            windows.append(Fused(scores.notes.track, index, None, {}, reason=reason))
    return windows


def open_scores(path: Path, track: str | None = None, background: str | None = None) -> dict[str, ScoreFile]:
    """One file, or a folder's, by recording. `NAME.TRACK.npz` is the recording `NAME`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    files = {each: ScoreFile.load(each, background) for each in (score_paths(path) if path.is_dir() else [path])}
    files = {each: scores for each, scores in files.items() if track in (None, scores.notes.track)}
    if not files:
        raise InputError(f"{path}: there is no .npz file of scores{f' for the track {track}' if track else ''}")
    if len(tracks := sorted({scores.notes.track for scores in files.values()} - {""})) > 1:
        raise InputError(f"{path} holds scores of the tracks {', '.join(tracks)}: choose one with --track")
    return {each.stem.removesuffix(f".{scores.notes.track}"): scores for each, scores in files.items()}


def score_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".npz")


def labelled_scores(
    folder: Path, labels: Path | None, track: str | None, background: str | None
) -> tuple[Dataset, dict[str, ScoreFile]]:
    """A folder's labels, and the scores of each recording that they name."""
    found = {name.casefold(): scores for name, scores in open_scores(folder, track, background).items()}
    first = next(iter(found.values()))
    labelling = first.labelling
    dataset = Dataset.open(folder, labels, labelling.background[0], videos=False, tracks=[first.notes.track])
    for recording in dataset.recordings:
        if (scores := found.get(recording.name.casefold())) is None:
            raise InputError(f"{folder}: no scores for the recording {recording.name}; expected {recording.name}.npz")
        if scores.labelling != labelling:
            raise InputError(f"{folder}: the labels or hop_s of {recording.name} differ from the other files'")
    return dataset, {recording.name: found[recording.name.casefold()] for recording in dataset.recordings}
