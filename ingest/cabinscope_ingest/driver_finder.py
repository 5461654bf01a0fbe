"""Finds the driver in one view, look by look, and gives a steady crop around them."""

import math

import numpy as np

from cabinscope_core.results import Reason
from cabinscope_core.views import Crop, Side
from cabinscope_core.windows import Pixels
from cabinscope_ingest.face_detector import Face, FaceDetector
from cabinscope_ingest.face_search import find_faces, look_closer
from cabinscope_ingest.rotation import RotationCheck
from cabinscope_ingest.seats import DRIVERS_PART, Seats

SEARCH_ALL_EVERY = 5
"""In looks. In between, only the driver's seat is searched, for as long as their face is found there."""
STILL_THERE_SCORE, CLEAR_FACE_SCORE = 0.5, 0.65

FACE_CROP_WIDTHS, FACE_CROP_WIDTHS_PER_TURN, FACE_CROP_SHIFT_PER_TURN = 2.3, 1.9, -0.3
"""The side and the sideways shift of a crop to the face, in face widths. They leave room for the head to turn and nod.

Trained bundles depend on this framing. It is fitted to that of OpenCV's Haar cascades, with which some were trained.
"""
FRONT_CROP_WIDTHS, PROFILE_CROP_WIDTHS = 4.0, 5.5
"""The side of a crop to the driver, in face widths. Seen from the side, the hands are further from the face."""
SMALLEST_DRIVER_CROP = 0.4
"""As a share of the picture's shorter side."""


class DriverFinder:
    """Positions are in units of the searched picture's width, and crops are fractions of that picture."""

    def __init__(self, detector: FaceDetector, side: Side | None) -> None:
        self._detector, self.side = detector, side
        self.seats, self.rotation = Seats(side), RotationCheck(detector)
        self._looks = 0
        self.height = 1.0
        """Of the searched picture."""

    def look(self, picture: Pixels, *, check_rotation: bool = False) -> None:
        self.height = picture.shape[0] / picture.shape[1]
        self.seats.update(self._search(picture))
        if check_rotation:
            self.rotation.update(picture)

    @property
    def sees_face(self) -> bool:
        """Whether the last look clearly found the driver's face. A faint one can be a pattern in an empty cabin."""
        driver = self.seats.driver
        return driver is not None and driver.looks_unseen == 0 and driver.face.score >= CLEAR_FACE_SCORE

    def face_crop(self) -> Crop | Reason:
        """A square around the driver's head."""
        if not self.seats.driver:
            return Reason.UNKNOWN_DRIVER if self.seats.is_ambiguous else Reason.NO_FACE
        face, turn = self.seats.driver.face, self.seats.driver.usual.turn
        side = face.width * (FACE_CROP_WIDTHS + FACE_CROP_WIDTHS_PER_TURN * abs(turn))
        x = face.x + FACE_CROP_SHIFT_PER_TURN * turn * face.width
        return self._square(x, face.y, min(side, 1, self.height), 0, 1)

    def driver_crop(self) -> Crop | Reason:
        """The driver's head and hands, without passengers. With no face, all of the picture where they could be."""
        if self.rotation.degrees:
            return Reason.ROTATED
        if self.seats.is_ambiguous:
            return Reason.UNKNOWN_DRIVER
        passengers = self.seats.passengers
        if not self.seats.driver:
            left = 1 - DRIVERS_PART if self.side == Side.RIGHT else 0
            right = DRIVERS_PART if self.side == Side.LEFT else 1
            left, right = _between(passengers, (left + right) / 2, left, right)
            return Crop(left, 0, right, 1)
        face, turn = self.seats.driver.face, self.seats.driver.usual.turn
        profile = float(np.interp(abs(turn), (0.2, 0.55), (0, 1)))
        side = face.width * (FRONT_CROP_WIDTHS + profile * (PROFILE_CROP_WIDTHS - FRONT_CROP_WIDTHS))
        side = max(side, SMALLEST_DRIVER_CROP * min(1, self.height))
        # The hands are below the face, and on the side to which it points.
        x, y = face.x + 0.25 * math.copysign(profile, turn) * side, face.y + (0.12 + 0.12 * profile) * side
        left, right = _between([other for other in passengers if abs(other.x - face.x) > face.width], face.x, 0, 1)
        # However close a passenger sits, a phone at the driver's ear stays in view.
        left, right = max(0, min(left, face.x - face.width)), min(1, max(right, face.x + face.width))
        return self._square(x, y, side, left, right)

    def _search(self, picture: Pixels) -> list[Face]:
        driver = self.seats.driver
        self._looks += 1
        if driver and driver.is_established and self._looks % SEARCH_ALL_EVERY:
            face = look_closer(self._detector, picture, driver.face)
            if face and face.score >= STILL_THERE_SCORE:
                return [face]
        return find_faces(self._detector, picture, driver.face if driver else None)

    def _square(self, x: float, y: float, side: float, left_limit: float, right_limit: float) -> Crop:
        """Moved inside the limits and the picture, and cut down only where it cannot fit."""
        width, height = min(side, right_limit - left_limit), min(side, self.height)
        left = min(max(x - width / 2, left_limit), right_limit - width)
        top = min(max(y - height / 2, 0), self.height - height)
        return Crop(left, top / self.height, left + width, (top + height) / self.height)


def _between(passengers: list[Face], x: float, left: float, right: float) -> tuple[float, float]:
    """The left and right limits, drawn in to halfway between `x` and the nearest passenger on each side."""
    left = max([left, *((x + face.x) / 2 for face in passengers if face.x < x)])
    right = min([right, *((x + face.x) / 2 for face in passengers if face.x > x)])
    return left, right
