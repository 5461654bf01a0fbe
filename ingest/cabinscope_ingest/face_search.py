"""Searches a picture for faces, looking closer wherever the detector is unsure."""

from typing import cast

import cv2
import numpy as np

from cabinscope_core.windows import Pixels
from cabinscope_ingest.face_detector import INPUT_SIZE, SURE_SCORE, Face, FaceDetector

CLOSE_LOOK_WIDTHS = 7
"""The side of a closer look, in face widths. The detector is surest of faces of about that size."""
CLOSE_LOOK_WEIGHT = 0.65
"""Its share in a face's final score."""
MAX_CLOSE_LOOKS = 3
TINY_FACE, TINY_FACE_PENALTY = 0.1, 0.2
"""Most false faces are tiny. One narrower than this share of the picture's shorter side loses this much score."""
HALF_WIDTH = 0.6
"""The left and right halves of a picture overlap, so that a face in the middle is whole in one of them."""


def find_faces(detector: FaceDetector, picture: Pixels, expected: Face | None = None) -> list[Face]:
    """The likeliest first. `expected` is where a face was before. Without it, small faces are searched for too."""
    found = detector.detect(picture)
    if expected is None and not (found and found[0].score >= SURE_SCORE):
        found = _distinct(found + _in_halves(detector, picture))
    doubtful = [face for face in found if face.score < SURE_SCORE]
    if expected and not any(face.distance(expected) < 1 for face in found):
        doubtful.insert(0, expected._replace(score=0.3))
    sure = [face for face in found if face.score >= SURE_SCORE]
    faces = sure + [_second_opinion(detector, picture, face) for face in doubtful[:MAX_CLOSE_LOOKS]]
    tiny = TINY_FACE * min(1, picture.shape[0] / picture.shape[1])
    return _distinct(
        [face._replace(score=face.score - TINY_FACE_PENALTY) if face.width < tiny else face for face in faces]
    )


def _in_halves(detector: FaceDetector, picture: Pixels) -> list[Face]:
    columns = max(1, round(HALF_WIDTH * picture.shape[1]))
    return [
        face._replace(x=left + HALF_WIDTH * face.x, y=HALF_WIDTH * face.y, width=HALF_WIDTH * face.width)
        for left, half in ((0, picture[:, :columns]), (1 - HALF_WIDTH, picture[:, -columns:]))
        for face in detector.detect(half)
    ]


def _second_opinion(detector: FaceDetector, picture: Pixels, face: Face) -> Face:
    closer = look_closer(detector, picture, face) or face._replace(score=0)
    return closer._replace(score=face.score + CLOSE_LOOK_WEIGHT * (closer.score - face.score))


def look_closer(detector: FaceDetector, picture: Pixels, face: Face) -> Face | None:
    """The face at about this place. It looks at the mirror image, so as not to repeat a first look's mistakes."""
    side, pixels = min(CLOSE_LOOK_WIDTHS * face.width, 1.5), picture.shape[1]
    size = 2 * INPUT_SIZE  # The detector shrinks it again, which averages pixels as a warp does not.
    scale = size / (side * pixels)
    warp = np.array([[-scale, 0, size / 2 + scale * face.x * pixels], [0, scale, size / 2 - scale * face.y * pixels]])
    for seen in detector.detect(cast(Pixels, cv2.warpAffine(picture, warp, (size, size)))):
        x, y = face.x - (seen.x - 0.5) * side, face.y + (seen.y - 0.5) * side
        closer = Face(x, y, seen.width * side, -seen.turn, seen.score)
        if closer.distance(face) < 1:
            return closer
    return None


def _distinct(faces: list[Face]) -> list[Face]:
    """The likeliest first, with only the best sighting of each."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: face.score, reverse=True):
        if all(face.distance(other) > 0.7 for other in kept):
            kept.append(face)
    return kept
