"""Writes what reviewers have seen as a folder that `train` takes. Time that nobody reviewed gets no label."""

import json
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import sqlalchemy as sa

from cabinscope_core.bundle import Bundle
from cabinscope_core.database import Database, copies, normal_spans, segments, trip_lists, trips
from cabinscope_core.database.normal_spans import NORMAL
from cabinscope_core.errors import InputError, NotFoundError
from cabinscope_core.files import building, require_free
from cabinscope_core.results import Segment, Span, Trip, Verdict
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage
from cabinscope_core.tables import write_rows
from cabinscope_core.windows import Pixels
from cabinscope_ingest.footage import Footage
from cabinscope_training.datasets import EXPORT_FILE
from cabinscope_training.labels import COLUMNS

FORMAT = 1
CONTEXT_S = 3
"""Unlabelled video on each side of a span, for models that look around a moment."""
FPS, LONGEST_SIDE = 30, 960

_Row = tuple[str, str, str, float, float]


class _Stretch(NamedTuple):
    """What becomes one recording."""

    trip: Trip
    footage: Footage
    start_s: float
    end_s: float
    spans: list[Span]


@dataclass(frozen=True)
class Exported:
    seconds_by_label: dict[str, float]
    drivers: int
    trips_without_video: int


def export(
    settings: Settings, tenant: str, tracks: Collection[str], folder: Path, advance: Callable[[float, float], None]
) -> Exported:
    require_free(folder)
    database, storage, export_id = Database(settings), Storage(settings, "videos"), uuid.uuid4().hex
    if not (stretches := list(_stretches(database, storage, tenant, tracks))):
        raise InputError(f"the tenant {tenant} has no reviewed span{' in that track' * bool(tracks)} yet")
    rows: list[_Row] = []
    used: set[Trip] = set()
    with building(folder) as draft, ThreadPoolExecutor(os.cpu_count()) as pool:
        draft.chmod(0o700)
        for done, written in enumerate(pool.map(partial(_write, draft), stretches)):
            rows += written
            used |= {stretches[done].trip} if written else set()
            advance(done + 1, len(stretches))
        if not rows:
            raise InputError("none of the reviewed spans has video any more")
        with (draft / "labels.csv").open("w", encoding="utf-8", newline="") as file:
            write_rows(file, COLUMNS, rows)
        (draft / EXPORT_FILE).write_text(json.dumps({"format": FORMAT, "export_id": export_id}))
        with database.writing() as db:
            if not all(trips.reached(db, trip.trip_id) for trip in used):
                raise NotFoundError("one of the trips has just been erased: export again")
            copies.add_export(db, export_id, folder, tenant, list(used))
    seconds: dict[str, float] = {}
    for _, _, label, start_s, end_s in rows:
        seconds[label] = seconds.get(label, 0) + end_s - start_s
    return Exported(seconds, len({driver for _, driver, *_ in rows}), len({each.trip for each in stretches} - used))


def note_bundle(settings: Settings, data: Path, bundle: Bundle) -> None:
    """If the data is an export of the cluster here, record that the bundle drew on it."""
    if (data / EXPORT_FILE).exists() and settings.has_database:
        drivers = [driver for track in bundle.tracks.values() for driver in track.trained_on]
        with suppress(ValueError, KeyError, TypeError), Database(settings).writing() as db:  # Another program's file.
            copies.add_bundle(
                db, bundle.id, bundle.folder, json.loads((data / EXPORT_FILE).read_bytes())["export_id"], drivers
            )


def labels_of(found: Sequence[Segment], normal: Sequence[Span]) -> list[Span]:
    """What was dismissed is normal. A span is not normal where an activity was confirmed, or still awaits a verdict."""
    dismissed = [each for each in found if each.review and each.review.original and each.verdict is Verdict.DISMISSED]
    standing = sorted((each.start_s, each.end_s) for each in found if each.verdict is not Verdict.DISMISSED)
    spans = [each.span for each in found if each.verdict is Verdict.CONFIRMED]
    for start_s, end_s in _joined([each.span for each in dismissed] + list(normal), 0):
        for taken_from_s, taken_to_s in standing:
            if taken_from_s < end_s and start_s < taken_to_s:
                spans.append(Span(NORMAL, start_s, taken_from_s))
                start_s = taken_to_s
        spans.append(Span(NORMAL, start_s, end_s))
    return sorted((each for each in spans if each.end_s - each.start_s > 0.01), key=lambda each: each.start_s)


def _stretches(database: Database, storage: Storage, tenant: str, tracks: Collection[str]) -> Iterator[_Stretch]:
    with database.reading() as db:
        for trip in trip_lists.reviewed(db, tenant):
            spans, footage = _labels_in(db, trip, tracks), Footage(db, storage, trip)
            for start_s, end_s in _joined(spans, CONTEXT_S):
                yield _Stretch(
                    trip, footage, start_s, end_s, [each for each in spans if start_s <= each.start_s < end_s]
                )


def _labels_in(db: sa.Connection, trip: Trip, tracks: Collection[str]) -> list[Span]:
    found = [each.segment for each in segments.of_trip(db, trip.trip_id)]
    normal = normal_spans.of_trip(db, trip.trip_id)
    reviewed = {*normal, *(each.track for each in found if each.review)}
    name, *others = sorted(reviewed.intersection(tracks or reviewed)) or [""]
    if others:
        raise InputError(f"a trip has reviews in the tracks {name} and {others[0]}: choose one with --track")
    return labels_of([each for each in found if each.track == name], normal.get(name, ()))


def _joined(spans: Iterable[Span], margin_s: float) -> list[tuple[float, float]]:
    """The stretches that the spans cover, with a margin."""
    joined: list[tuple[float, float]] = []
    for start_s, end_s in sorted((max(0, each.start_s - margin_s), each.end_s + margin_s) for each in spans):
        if joined and start_s <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end_s, joined[-1][1])
        else:
            joined.append((start_s, end_s))
    return joined


def _write(folder: Path, stretch: _Stretch) -> list[_Row]:
    """There are no rows if it has no video."""
    trip, footage, start_s, end_s, spans = stretch
    name, driver = f"{trip.trip_id}-{round(1000 * start_s)}", copies.driver_in_export(trip.driver_id, trip.vehicle_id)
    written = [
        _write_video(footage.pictures(view, start_s, end_s, FPS, LONGEST_SIDE), folder / f"{name}.{view}.mp4")
        for view in footage.views
    ]
    rows = [
        (name, driver, label, round(from_s - start_s, 3), round(to_s - start_s, 3)) for label, from_s, to_s in spans
    ]
    return rows if any(written) else []


def _write_video(pictures: Iterable[Pixels | None], path: Path) -> bool:
    """Each of the camera's frames goes in once, at its own time. Gives whether there were any."""
    frames = _changes(pictures)
    if not (first := next(frames, None)):
        return False
    with path.open("wb") as file, av.open(file, "w", "mp4") as container:
        (height, width, _), options = first[1].shape, {"preset": "superfast", "crf": "18", "bf": "0", "threads": "1"}
        stream = container.add_stream("libx264", FPS, options, width=width, height=height, pix_fmt="yuv420p")
        assert isinstance(stream, av.VideoStream)
        # A recording's times count from its first frame. A black one is never learnt from.
        for step, picture in chain([(0, np.zeros_like(first[1]))] * (first[0] > 0), [first], frames):
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts, frame.time_base = step, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return True


def _changes(pictures: Iterable[Pixels | None]) -> Iterator[tuple[int, Pixels]]:
    before = None
    for step, picture in enumerate(pictures):
        if picture is not None and picture is not before:
            yield step, (before := picture)
