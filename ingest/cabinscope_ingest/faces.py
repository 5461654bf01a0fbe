"""A steady crop around the driver's face, from OpenCV's Haar cascades.

Only a box is kept, in memory, from one look to the next: nobody is identified, and no landmark is computed.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
from av.video.frame import VideoFrame
from cv2.typing import MatLike

from cabinscope_core.views import Crop, Placement
from cabinscope_ingest.pictures import Converter

SEARCH_SIZE = 480
"""The longer side of the picture that is searched, in pixels."""
MARGIN = 2.2
"""The side of the crop, in face widths: room for the head to turn and nod."""
EASING = 0.3
SIGHTINGS_TO_START, SIGHTINGS_TO_MOVE = 2, 3
"""A cascade often fires once on a shirt or a window, and seldom twice running in one place."""


class Face(NamedTuple):
    """Its centre and width, in pixels of the searched picture."""

    x: float
    y: float
    width: float

    def is_near(self, other: "Face") -> bool:
        reach = max(self.width, other.width)
        return max(abs(self.x - other.x), abs(self.y - other.y)) < reach < 2 * min(self.width, other.width)


class Steadier:
    """Follows one face through detections that come and go, and are sometimes false."""

    def __init__(self) -> None:
        self.face: Face | None = None
        self._rival: Face | None = None
        self._sightings = 0

    def update(self, found: list[Face]) -> None:
        """`found` has the likeliest first. With nothing in it the face is held, as when it is turned away."""
        if self.face and (near := [each for each in found if each.is_near(self.face)]):
            self.face = Face(*(old + EASING * (new - old) for old, new in zip(self.face, near[0], strict=True)))
            self._sightings = 0
        elif found:
            self._sightings = self._sightings + 1 if self._rival and found[0].is_near(self._rival) else 1
            self._rival = found[0]
            if self._sightings >= (SIGHTINGS_TO_MOVE if self.face else SIGHTINGS_TO_START):
                self.face, self._sightings = found[0], 0


class FaceTracker:
    def __init__(self, region: Crop, placement: Placement) -> None:
        self.crop: Crop | None = None
        self._region, self._converter, self._steadier = region, Converter(placement), Steadier()
        self._misses = 0
        folder = Path(cv2.__file__).with_name("data")
        self._frontal = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._profile = cv2.CascadeClassifier(str(folder / "haarcascade_profileface.xml"))

    def look(self, frame: VideoFrame) -> None:
        across, down = self._converter.upright_size(frame)
        across, down = round(across * self._region.width), round(down * self._region.height)
        width, height = (max(24, round(side * SEARCH_SIZE / max(across, down, 1))) for side in (across, down))
        grey = cv2.cvtColor(self._converter.picture(frame, self._region, width, height), cv2.COLOR_RGB2GRAY)
        grey, held = cv2.createCLAHE(2.0, (4, 4)).apply(grey), self._steadier.face
        # Searching the whole picture costs as much as a DS3D clip, so it waits for a few misses where the face was.
        found = self._detect(grey, held) if held else []
        self._misses = 0 if found else self._misses + 1
        self._steadier.update(self._detect(grey, None) if not held or self._misses % 3 == 2 else found)
        if face := self._steadier.face:
            side = min(MARGIN * face.width, width, height)
            left, top = min(max(face.x - side / 2, 0), width - side), min(max(face.y - side / 2, 0), height - side)
            self.crop = Crop(left / width, top / height, (left + side) / width, (top + side) / height).within(
                self._region
            )

    def _detect(self, grey: MatLike, near: Face | None) -> list[Face]:
        """The profile cascade knows one side only, so it sees the mirror image too."""
        left = top = 0
        smallest, largest = 28, SEARCH_SIZE
        if near:
            left, top, reach = (
                max(0, round(near.x - near.width)),
                max(0, round(near.y - near.width)),
                round(2 * near.width),
            )
            grey = grey[top : top + reach, left : left + reach]
            smallest, largest = round(0.7 * near.width), round(1.4 * near.width)
        voted = []
        for cascade, mirrored in ((self._frontal, False), (self._profile, False), (self._profile, True)):
            seen = cv2.flip(grey, 1) if mirrored else grey
            boxes, votes = cascade.detectMultiScale2(seen, 1.15, 3, minSize=(smallest,) * 2, maxSize=(largest,) * 2)
            for (x, y, side, _), count in zip(boxes, votes, strict=True):
                across = grey.shape[1] - x - side / 2 if mirrored else x + side / 2
                voted.append((count * side, Face(float(left + across), float(top + y + side / 2), float(side))))
        return [face for _, face in sorted(voted, reverse=True)]
