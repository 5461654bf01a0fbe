"""Keeps the pieces of live video that lie around a segment, and discards the rest."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from cabinscope_core.database import Database, events, segments, trips
from cabinscope_core.settings import Settings
from cabinscope_core.storage import Storage
from cabinscope_ingest.pieces import SUFFIX, Piece

MARGIN_S = 5
"""How much is kept before and after a segment."""
UNDECIDED_S = 60
"""A localizer announces a segment well within this long of its start."""
LONGEST_WAIT_S = 3600
"""Bounds the spool while localization is down."""


def spool(settings: Settings) -> Path:
    """Where pieces wait, in a folder for each trip."""
    return settings.inside_home("spool")


def sort_spool(settings: Settings, database: Database, storage: Storage) -> None:
    for folder in spool(settings).glob("*"):
        with suppress(FileNotFoundError):  # An erasure, or another replica, got there first.
            _sort(folder, database, storage)


def _sort(folder: Path, database: Database, storage: Storage) -> None:
    trip_id, pieces = folder.name, [Piece.of(path) for path in folder.glob(f"*{SUFFIX}")]
    # In this order, so that a segment which starts or ends between two queries is seen by the later one.
    with database.reading() as db:
        is_finished, processed_s = trips.reached(db, trip_id) or (True, None)
        open_s = events.open_since(db, trip_id)
        spans = segments.spans_after(db, trip_id, min((each.start_s for each in pieces), default=0) - MARGIN_S)
    if processed_s is None:
        shutil.rmtree(folder)
        return
    for piece in pieces:
        if any(piece.overlaps(start_s - MARGIN_S, end_s + MARGIN_S) for start_s, end_s in spans):
            storage.move_in(trip_id, piece.path)
            with database.reading() as db:
                if not trips.reached(db, trip_id):  # It was erased meanwhile.
                    storage.remove(trip_id)
        elif open_s is None or piece.end_s < open_s - UNDECIDED_S:  # A segment's start can still move back.
            is_stale = time.time() - piece.path.stat().st_mtime > LONGEST_WAIT_S
            if is_finished or is_stale or piece.end_s < processed_s - UNDECIDED_S:
                piece.path.unlink()
    # A camera that had gone silent gives up its last piece only when its connection times out.
    if is_finished and time.time() - folder.stat().st_mtime > 2 * MARGIN_S:
        shutil.rmtree(folder)
