"""Saved scores: an `.npz` with `labels`, `hop_s`, and one [T, C] array of probabilities for each view.

A row of NaN is a window that the view did not see. What Cabinscope knows beyond that is JSON in the zip file's
comment, where numpy does not look; a file without it is read with the defaults.
"""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError

from cabinscope_core.errors import InputError, LimitError, invalid
from cabinscope_core.manifest import (
    BACKGROUND_LABELS,
    Engagement,
    Ensemble,
    Labelling,
    Merging,
    Ranker,
    Track,
    ViewRule,
    Viterbi,
)
from cabinscope_core.results import Reason, Result, UnusableView
from cabinscope_core.sections import Section
from cabinscope_core.views import view_name
from cabinscope_core.windows import Floats, Fused

MAX_BYTES = 1 << 30
_MAX_COMMENT_BYTES = 65_535
_RESERVED = ("labels", "hop_s")


class Notes(Section):
    format: Literal[1, 2] = 2
    track: str = ""
    background: tuple[str, ...] = ()
    duration_s: float | None = None
    fusion: ViewRule = Ensemble()
    localizer: Viterbi | Merging = Viterbi()
    reasons: dict[int, Reason] = Field(default_factory=dict)
    """By window, wherever the reason differs from that of the unobserved window before."""
    unusable_views: tuple[UnusableView, ...] = ()


@dataclass(frozen=True)
class ScoreFile:
    labelling: Labelling
    views: dict[str, Floats]
    notes: Notes

    @property
    def windows(self) -> int:
        return max(map(len, self.views.values()))

    @property
    def duration_s(self) -> float:
        return self.notes.duration_s or self.windows * self.labelling.hop_s

    @classmethod
    def of(cls, track: Track, windows: Sequence[Fused], result: Result) -> Self:
        """`result` is that of this track alone."""
        names = sorted({view for window in windows for view in window.views}) or ["none"]
        views = {name: np.full((len(windows), len(track.labels)), np.nan, np.float32) for name in names}
        reasons, reason = {}, None
        for window in windows:
            for name, probabilities in window.views.items():
                views[name][window.index] = probabilities
            if window.reason not in (None, reason):
                reason = reasons[window.index] = window.reason
        notes = Notes(
            track=windows[0].track,
            background=track.background,
            duration_s=result.duration_s,
            fusion=Ensemble() if isinstance(track.fusion, Engagement) else track.fusion,
            localizer=Viterbi() if isinstance(track.localizer, Ranker) else track.localizer,
            reasons=reasons,
            unusable_views=result.unusable_views,
        )
        return cls(track.labelling, views, notes)

    def save(self, path: Path) -> None:
        if taken := self.views.keys() & _RESERVED:
            raise InputError(f"a scores file cannot hold a view called {min(taken)}")
        arrays = {"labels": np.array(self.labelling.labels), "hop_s": np.array(self.labelling.hop_s), **self.views}
        comment = self.notes.model_dump_json().encode()
        if len(comment) > _MAX_COMMENT_BYTES:
            comment = self.notes.model_dump_json(exclude={"reasons"}).encode()
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = comment
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)

    @classmethod
    def load(cls, path: Path, background: str | None = None) -> Self:
        """The background is the one that is named, or else the file's own, `normal`, `driving` or the first label."""
        try:
            with zipfile.ZipFile(path) as archive, np.load(path) as loaded:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise LimitError(f"{path}: past the limit of 1 GiB of scores")
                notes, arrays = Notes.model_validate_json(archive.comment or "{}"), dict(loaded)
            labels, hop_s = tuple(map(str, arrays.pop("labels"))), float(arrays.pop("hop_s").item())
        except ValidationError as error:
            raise invalid(f"{path} may need a newer Cabinscope", error) from error
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: not a scores file, which is an .npz with labels, hop_s and the views") from error
        if not (len(set(labels)) == len(labels) > 1 and 0.01 <= hop_s <= 10 and arrays):
            raise InputError(f"{path}: it needs two or more distinct labels, a hop_s from 0.01 to 10, and a view")
        if background and background not in labels:
            raise InputError(f"{path}: {background} is not one of its labels")
        usual = next((label for label in BACKGROUND_LABELS if label in labels), labels[0])
        calm = (background,) if background else notes.background or (usual,)
        views = {
            view_name(name): _checked(array, len(labels), f"{path}: view {name}") for name, array in arrays.items()
        }
        return cls(Labelling(labels, calm, hop_s), dict(sorted(views.items())), notes)


def _checked(array: NDArray[Any], classes: int, where: str) -> Floats:
    if array.ndim != 2 or array.shape[1] != classes or not len(array) or array.dtype.kind not in "fiu":
        raise InputError(f"{where} has the shape {list(array.shape)}, and should be numbers, [T, {classes}]")
    rows = array.astype(np.float32)
    rows[np.isnan(rows).any(axis=1) | ~rows.any(axis=1)] = np.nan
    if (rows < 0).any() or (abs(rows.sum(axis=1) - 1) > 0.05).any():
        raise InputError(f"{where} holds rows that are not probabilities; apply a softmax to logits")
    return rows
