"""A folder of labelled recordings, and its splits, which are always by driver."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from cabinscope_core.errors import InputError
from cabinscope_core.files import visible_files
from cabinscope_core.manifest import BACKGROUND_LABELS
from cabinscope_core.results import Span
from cabinscope_core.tables import snake_case
from cabinscope_core.views import DEFAULT_VIEW, View, video_files, view_name
from cabinscope_training.labels import ai_city_video, read_labels

EXPORT_FILE = "export.json"
"""Marks a folder of reviewed spans, between which nothing is known."""


@dataclass(frozen=True)
class Recording:
    name: str
    driver: str
    spans: tuple[Span, ...]
    views: tuple[View, ...]
    """Empty in a folder of scores."""

    def disjoint_spans(self) -> Iterator[Span]:
        """The spans, less whatever a later one covers."""
        for index, (label, start_s, end_s) in enumerate(self.spans):
            for later in range(index + 1, len(self.spans)):
                if (cover := self.spans[later]).start_s >= end_s:
                    break
                if cover.start_s > start_s:
                    yield Span(label, start_s, cover.start_s)
                start_s = max(start_s, cover.end_s)
            if start_s < end_s:
                yield Span(label, start_s, end_s)

    def spans_with(self, background: str) -> Iterator[Span]:
        """The spans, with `background` before, between and after them."""
        reached_s = 0.0
        for span in self.spans:
            if span.start_s > reached_s:
                yield Span(background, reached_s, span.start_s)
            yield span
            reached_s = max(reached_s, span.end_s)
        yield Span(background, reached_s, math.inf)


@dataclass(frozen=True)
class Dataset:
    """If no row has the background label, it fills the time between rows, except in an export."""

    recordings: tuple[Recording, ...]
    background: str

    @classmethod
    def open(
        cls,
        folder: Path,
        labels: Path | None = None,
        background: str | None = None,
        videos: bool = True,
        tracks: Sequence[str] = (),
    ) -> Self:
        """Unless it is named, the background is `normal`, or `driving` if the labels use that instead.

        Of labels with several tracks, it takes the first of `tracks` that they have.
        """
        by_track = read_labels([labels] if labels else _label_files(folder))
        labelled = by_track.get(_chosen_track(by_track, tracks, labels or folder), {})
        found = find_videos(folder, labelled) if videos else {}
        if videos and (missing := [name for name in labelled if name not in found]):
            raise InputError(f"{folder}: no video for the recording {missing[0]}; expected NAME.mp4 or NAME.VIEW.mp4")
        recordings = [
            Recording(name, each.driver, tuple(each.spans), tuple(found.get(name, ())))
            for name, each in sorted(labelled.items())
        ]
        used = {span.label for recording in recordings for span in recording.spans}
        in_any_track = {span.label for track in by_track.values() for rows in track.values() for span in rows.spans}
        candidates = [snake_case(background)] if background else BACKGROUND_LABELS
        present = [label for label in candidates if label in used]
        if in_any_track.intersection(candidates) or (folder / EXPORT_FILE).exists():
            return cls(tuple(recordings), (present or candidates)[0])
        filled = (replace(each, spans=tuple(each.spans_with(candidates[0]))) for each in recordings)
        return cls(tuple(filled), candidates[0])

    @property
    def drivers(self) -> list[str]:
        return sorted({recording.driver for recording in self.recordings})

    @property
    def labels(self) -> tuple[str, ...]:
        """The background comes first."""
        used = {span.label for recording in self.recordings for span in recording.spans}
        return (self.background, *sorted(used - {self.background}))

    def without(self, drivers: Collection[str]) -> Self:
        unwanted = {driver.casefold() for driver in drivers}
        return replace(
            self, recordings=tuple(each for each in self.recordings if each.driver.casefold() not in unwanted)
        )

    def held_out(self, drivers: Sequence[str], fold: str | None) -> list[str]:
        """The drivers that are named, and those of fold `K/N`: every Nth in order of id, from the Kth."""
        if unknown := {each.casefold() for each in drivers} - {each.casefold() for each in self.drivers}:
            raise InputError(f"the labels have no driver {min(unknown)}")
        if fold is None:
            return list(drivers)
        parts = re.fullmatch(r"(\d+)/(\d+)", fold)
        if not parts or not 1 <= int(parts[1]) <= int(parts[2]) <= len(self.drivers):
            raise InputError(
                f"--fold {fold}: give K/N, with K from 1 to N, and N at most the {len(self.drivers)} drivers"
            )
        return [*drivers, *self.drivers[int(parts[1]) - 1 :: int(parts[2])]]


def find_videos(folder: Path, recordings: Collection[str]) -> dict[str, list[View]]:
    """The views of those of these recordings that have any."""
    spelt = {name.casefold(): name for name in recordings}
    found: dict[str, list[View]] = {}
    for path in video_files(folder):
        stem, _, view = path.stem.rpartition(".")
        readings = [(path.stem, DEFAULT_VIEW), (path.name, DEFAULT_VIEW), (stem, view)]
        if ai_city := ai_city_video(path.stem):
            readings.append((ai_city[0], ai_city[2]))
        for name, view in [each for each in readings if each[0].casefold() in spelt][:1]:
            views = found.setdefault(spelt[name.casefold()], [])
            if twin := [each.path for each in views if each.name == view_name(view)]:
                raise InputError(f"{twin[0]} and {path} are both the view {view} of {name}")
            views.append(View(path, view))
    return found


def _chosen_track(labelled: Collection[str], wanted: Sequence[str], where: Path) -> str:
    """A lone track is taken whatever its name."""
    matching = [track for track in map(snake_case, wanted) if track in labelled]
    if not matching and len(labelled) > 1:
        raise InputError(f"{where}: the labels have the tracks {', '.join(sorted(labelled))}; choose one with --track")
    return next(iter(matching or labelled), "")


def _label_files(folder: Path) -> list[Path]:
    tables = [path for path in visible_files(folder) if path.suffix.lower() == ".csv"]
    own = [path for path in tables if path.name.lower() == "labels.csv"]
    if not (files := own or [path for path in tables if "user_id" in path.name.lower()]):
        raise InputError(f"{folder}: there is no labels.csv, and no AI City label file; name one with --labels")
    return files
