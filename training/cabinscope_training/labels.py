"""Label files: Cabinscope's own CSV, and AI City's of 2022 and 2024."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cabinscope_core.errors import InputError
from cabinscope_core.results import Span
from cabinscope_core.tables import Row, read_rows, snake_case
from cabinscope_training.presets import AI_CITY_2022_LABELS, AI_CITY_LABELS

COLUMNS = ("recording", "driver", "label", "start_s", "end_s")
_OTHER_NAMES = {"start": "start_s", "end": "end_s", "start_time": "start_s", "end_time": "end_s", "driver_id": "driver"}
_AI_CITY_CLASSES = {"label_primary": AI_CITY_LABELS, "label_class_id": AI_CITY_2022_LABELS}
_AI_CITY_NAME = re.compile(r"(dash|rear|right)[a-z_ ]*user_?id_(\d+)_(?:no_?audio_)?(\d+)(?:\.\w+)?", re.I)


@dataclass
class Labelled:
    """What the label files say of one recording. The spans are in order; where two overlap, the later one holds."""

    driver: str
    spans: list[Span] = field(default_factory=list)


class _Entry(NamedTuple):
    row: Row
    track: str
    recording: str
    driver: str
    span: Span


def read_labels(paths: Iterable[Path]) -> dict[str, dict[str, Labelled]]:
    """By track, then by recording. Labels that name no track are under the name "".

    Names of recordings and drivers that differ only in letter case are the same.
    """
    entries: dict[str, list[_Entry]] = {}
    drivers: dict[str, str] = {}
    for entry in chain.from_iterable(map(_entries, paths)):
        driver = drivers.setdefault(entry.driver.casefold(), entry.driver)
        entries.setdefault(entry.recording.casefold(), []).append(entry._replace(driver=driver))
    by_track: dict[str, dict[str, Labelled]] = {}
    for group in entries.values():
        _check(group)
        for track in dict.fromkeys(entry.track for entry in group):
            spans = {entry.span for entry in group if entry.track == track}
            in_order = sorted(spans, key=lambda span: (span.start_s, -span.end_s, span.label))
            by_track.setdefault(track, {})[group[0].recording] = Labelled(group[0].driver, in_order)
    if "" in by_track and len(by_track) > 1:
        unnamed = next(entry for entry in chain.from_iterable(entries.values()) if not entry.track)
        raise unnamed.row.error("track is empty, but other rows name one")
    return by_track


def ai_city_video(name: str) -> tuple[str, str, str] | None:
    """The recording, driver and view that a name like `Rear_view_user_id_13522_NoAudio_5` stands for."""
    parts = _AI_CITY_NAME.fullmatch(name)
    return (f"{parts[2]}_{parts[3]}", parts[2], parts[1].lower()) if parts else None


def _entries(path: Path) -> Iterator[_Entry]:
    rows = [replace(row, cells=_renamed(row.cells)) for row in read_rows(path, _is_header, ", ".join(COLUMNS))]
    if not rows:
        raise InputError(f"{path}: there are no labels below the header")
    if "recording" not in rows[0].cells and (column := next(iter(_AI_CITY_CLASSES.keys() & rows[0].cells), None)):
        yield from _ai_city_entries(rows, column)
        return
    for row in rows:
        if not 0 < len(label := snake_case(row.text("label"))) <= 100:
            raise row.error("a label needs from 1 to 100 letters or digits")
        span = Span(label, row.seconds("start_s"), row.seconds("end_s"))
        yield _Entry(row, snake_case(row.cells.get("track", "")), row.text("recording"), row.text("driver"), span)


def _renamed(cells: dict[str, str]) -> dict[str, str]:
    return {_OTHER_NAMES.get(name, name): cell for name, cell in cells.items()} | cells


def _is_header(names: Set[str]) -> bool:
    known = {_OTHER_NAMES.get(name, name) for name in names}
    return known >= set(COLUMNS) or (
        known >= {"filename", "start_s", "end_s"} and bool(known & _AI_CITY_CLASSES.keys())
    )


def _ai_city_entries(rows: list[Row], column: str) -> Iterator[_Entry]:
    """Each view repeats the recording's labels, to within a second or two, so the first view's are taken."""
    classes, name = _AI_CITY_CLASSES[column], ""
    first_view: dict[str, str] = {}
    for row in rows:
        name = row.cells.get("filename") or name  # 2022 names a file only on its first row.
        if not (video := ai_city_video(name)):
            raise row.error(f"{name[:80]!r} is not a name like Dashboard_user_id_13522_5")
        recording, driver, view = video
        number = snake_case(row.text(column)).removeprefix("class").strip("_")
        if number in ("na", "n_a"):
            continue
        if number not in map(str, range(len(classes))):
            raise row.error(f"{row.text(column)[:40]!r} is not a class from 0 to {len(classes) - 1}")
        start_s, end_s = row.seconds("start_s"), row.seconds("end_s")
        if first_view.setdefault(recording, view) == view:
            # Times are whole seconds, so an activity that is over within one starts and ends together.
            yield _Entry(row, "", recording, driver, Span(classes[int(number)], start_s, end_s + (end_s == start_s)))


def _check(entries: list[_Entry]) -> None:
    for row, _, recording, driver, span in entries:
        if span.end_s <= span.start_s:
            raise row.error(f"the end, {span.end_s:g} s, is not after the start, {span.start_s:g} s")
        if driver != entries[0].driver:
            raise row.error(f"the driver of {recording} is {driver} here, but {entries[0].driver} above")
