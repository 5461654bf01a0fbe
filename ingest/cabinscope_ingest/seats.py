"""Decides which of the faces in a cabin is the driver's.

It follows seats, not faces: a seat is a place in the picture where a face has been seen. The driver's seat stays the
driver's while their face is turned away, so a passenger who is in plain view never takes its place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cabinscope_core.views import Side
from cabinscope_ingest.face_detector import SURE_SCORE, Face

MIN_SCORE = 0.4
"""The detector's score that a face needs to count. What it has above that adds up as evidence for its seat."""
LIKELY_EVIDENCE, ESTABLISHED_EVIDENCE = 0.2, 0.6
"""One clear face makes a seat likely. No single look establishes it."""
SAME_SEAT_WITHIN = 1.4
"""How far a face can move between two looks, in face widths."""
POSITION_EASING, WIDTH_EASING, USUAL_EASING = 0.5, 0.2, 0.03
FORGET_NEW_AFTER, FORGET_ESTABLISHED_AFTER = 7, 120
"""In looks without a sighting."""
CLEAR_LEAD = 1.3
"""How many times more prominent than any other a face must be, to show that the camera is aimed at it."""
EDGE = 0.2
"""A face that lies wholly this close to the left or right edge is not the one that the camera is aimed at."""
DRIVERS_PART = 0.6
"""Where the driver's side is known, the share of the picture on that side in which the driver can be."""
REAR_SEAT_BELOW = 0.7
"""A face narrower than this share of another is further back."""


@dataclass(eq=False)
class Seat:
    """`face` is where the face is now, smoothed. `companions` are the seats that were occupied at the same time.

    `usual` is its mean over a long time. That tells where the seat is and from which side the camera sees it, and
    hardly changes when the person leans or looks around.
    """

    face: Face
    usual: Face
    evidence: float
    sightings: int = 1
    looks_unseen: int = 0
    companions: set["Seat"] = field(default_factory=set)

    @property
    def is_established(self) -> bool:
        return self.evidence > ESTABLISHED_EVIDENCE

    @property
    def is_likely(self) -> bool:
        return self.evidence >= LIKELY_EVIDENCE

    @property
    def prominence(self) -> float:
        """Higher for a face that is near the camera and near the middle of the picture."""
        return self.usual.width * (1 - abs(self.usual.x - 0.5))

    @property
    def is_at_edge(self) -> bool:
        return min(self.usual.x, 1 - self.usual.x) + self.usual.width / 2 < EDGE

    def follow(self, face: Face) -> None:
        running_mean = 1 / (self.sightings + 1)
        self.face = _eased(self.face, face, max(POSITION_EASING, running_mean), max(WIDTH_EASING, running_mean))
        self.usual = _eased(self.usual, face, max(USUAL_EASING, running_mean), max(USUAL_EASING, running_mean))
        self.evidence += face.score - MIN_SCORE
        self.sightings += 1
        self.looks_unseen = 0

    def could_hold(self, face: Face) -> bool:
        return self.face.distance(face) < SAME_SEAT_WITHIN and 0.5 < face.width / self.face.width < 2

    def has_moved_to(self, other: "Seat") -> bool:
        """Whether the other seat looks like this person in a new place: they lean, or the camera has moved."""
        is_across_the_cabin = min(self.face.x, other.face.x) < 0.4 and max(self.face.x, other.face.x) > 0.6
        return (
            other not in self.companions
            and (other.is_established or other.face.score >= SURE_SCORE)
            and other.prominence * CLEAR_LEAD > self.prominence
            and not is_across_the_cabin
        )


class Seats:
    """`side` is the driver's side of the picture, if the user has given it."""

    def __init__(self, side: Side | None = None) -> None:
        self._side = side
        self._seats: list[Seat] = []
        self.driver: Seat | None = None
        self.is_ambiguous = False
        """Whether two people could each be the driver. There is then no `driver`."""

    @property
    def passengers(self) -> list[Face]:
        return [seat.face for seat in self._seats if seat is not self.driver and seat.is_likely]

    def update(self, faces: Sequence[Face]) -> None:
        """Take the faces of one look, the likeliest first."""
        for seat in self._seats:
            seat.looks_unseen += 1
        for face in faces:
            if face.score >= MIN_SCORE:
                self._place(face)
        occupied = {seat for seat in self._seats if seat.looks_unseen == 0 and seat.is_likely}
        for old in [seat for seat in self._seats if seat.looks_unseen and seat.is_likely]:
            if new := next((seat for seat in self._seats if seat in occupied and old.has_moved_to(seat)), None):
                self._merge(old, new)
        self._seats = [seat for seat in self._seats if self._is_remembered(seat)]
        for seat in self._seats:
            if seat in occupied:
                seat.companions |= occupied - {seat}
            seat.companions.intersection_update(self._seats)
        self._choose_driver()

    def _place(self, face: Face) -> None:
        near = [seat for seat in self._seats if seat.could_hold(face)]
        if not near:
            self._seats.append(Seat(face, face, face.score - MIN_SCORE))
            return
        seat = min(near, key=lambda seat: seat.face.distance(face))
        if seat.looks_unseen:  # Otherwise a likelier face has already been placed here.
            seat.follow(face)

    def _merge(self, old: Seat, new: Seat) -> None:
        self._seats.remove(old)
        if old.sightings > new.sightings:
            new.usual = old.usual
        new.evidence += old.evidence
        new.sightings += old.sightings
        new.companions |= old.companions
        for companion in old.companions:
            companion.companions.add(new)

    def _is_remembered(self, seat: Seat) -> bool:
        if seat is self.driver and any(other.is_established for other in seat.companions):
            return True  # Or a passenger would become the driver.
        return seat.looks_unseen < (FORGET_ESTABLISHED_AFTER if seat.is_established else FORGET_NEW_AFTER)

    def _choose_driver(self) -> None:
        possible = [seat for seat in self._seats if seat.is_likely and self._could_drive(seat)]
        candidates = [seat for seat in possible if seat.is_established or seat is self.driver]
        if not any(seat.is_established for seat in candidates):
            candidates = possible
        self.driver, self.is_ambiguous = None, False
        if candidates and self._side:
            widest = max(seat.usual.width for seat in candidates)
            front = [seat for seat in candidates if seat.usual.width >= REAR_SEAT_BELOW * widest]
            self.driver = min(front, key=self._from_drivers_edge)
        elif candidates:
            first, *others = sorted(candidates, key=lambda seat: seat.prominence, reverse=True)
            self.is_ambiguous = any(first.prominence < CLEAR_LEAD * other.prominence for other in others)
            self.driver = None if self.is_ambiguous else first

    def _could_drive(self, seat: Seat) -> bool:
        return self._from_drivers_edge(seat) < DRIVERS_PART if self._side else not seat.is_at_edge

    def _from_drivers_edge(self, seat: Seat) -> float:
        return seat.usual.x if self._side == Side.LEFT else 1 - seat.usual.x


def _eased(old: Face, new: Face, position_share: float, shape_share: float) -> Face:
    """The old face, moved by these shares of the way to the new one."""
    return Face(
        old.x + position_share * (new.x - old.x),
        old.y + position_share * (new.y - old.y),
        old.width + shape_share * (new.width - old.width),
        old.turn + shape_share * (new.turn - old.turn),
        new.score,
    )
