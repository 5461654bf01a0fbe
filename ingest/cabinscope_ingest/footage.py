"""Any stretch of a stored trip, as upright pictures on the same time line as its segments."""

from collections.abc import Iterator
from itertools import count

import sqlalchemy as sa

from cabinscope_core.database import trips
from cabinscope_core.errors import NotFoundError
from cabinscope_core.results import Reason, Trip
from cabinscope_core.storage import Storage
from cabinscope_core.views import View
from cabinscope_core.windows import Pixels
from cabinscope_ingest.pictures import Converter
from cabinscope_ingest.pieces import Piece
from cabinscope_ingest.reading import shots
from cabinscope_ingest.recordings import start_times, view_shots
from cabinscope_ingest.timeline import MAX_FRAME_S, Shot
from cabinscope_ingest.video import open_video


class Footage:
    def __init__(self, db: sa.Connection, storage: Storage, trip: Trip) -> None:
        self._storage, self._trip = storage, trip
        self.views = {view.name: view for view in trips.views(db, trip.trip_id, storage.folder / trip.trip_id)}

    def pictures(self, name: str, start_s: float, end_s: float, fps: int, longest_side: int) -> Iterator[Pixels | None]:
        """What a view shows, within its crop, at each step; None where it shows nothing."""
        if not (view := self.views.get(name)):
            raise NotFoundError("the trip has no such view" if self.views else "the trip's video has expired")
        converter = Converter(view)
        found = self._kept(view, start_s, end_s) if self._trip.live else self._uploaded(view, start_s)
        shot: Shot | None = Shot(-1, Reason.NO_FRAMES)
        picture = None
        # A little past each step, so that rounding never picks the frame before.
        for time_s in (start_s + step / fps + 0.002 for step in count()):
            if time_s >= end_s:
                return
            if shot and shot.end_s <= time_s:
                shot = next((each for each in found if each.end_s > time_s), None)
                picture = None
                if shot and not isinstance(frame := shot.decode(), Reason):
                    picture = converter.in_proportion(frame, shot.pixel_aspect, view.crop, longest_side)
            yield picture

    def _uploaded(self, view: View, from_s: float) -> Iterator[Shot]:
        starts = dict(zip(self.views, start_times(list(self.views.values()), self._storage.open), strict=True))
        return view_shots(view, starts[view.name], self._storage.open, from_s)

    def _kept(self, view: View, start_s: float, end_s: float) -> Iterator[Shot]:
        pieces = sorted(Piece.of(path) for path in self._storage.paths(self._trip.trip_id))
        reached_s, last = 0.0, Shot(0, Reason.NO_FRAMES)
        for piece in (each for each in pieces if each.view == view.name and each.overlaps(start_s - 1, end_s)):
            follows_on = piece.start_s - reached_s < MAX_FRAME_S
            yield last._replace(end_s=piece.start_s) if follows_on else Shot(piece.start_s, Reason.NO_FRAMES)
            with open_video(piece.path, name=f"view {view.name}", opener=self._storage.open) as video:
                for last in shots(video):
                    reached_s = piece.start_s + last.end_s
                    yield last._replace(end_s=reached_s)
