"""Notices a camera that is mounted upside down or on its side, and has no tag to say so."""

import numpy as np

from cabinscope_core.windows import Pixels
from cabinscope_ingest.face_detector import SURE_SCORE, FaceDetector
from cabinscope_ingest.face_search import find_faces

FIRST_CHECKS = 3
CHECK_EVERY = 15
"""After the first checks, in looks. A picture that seems rotated is checked at every look."""
EASING = 0.3
MIN_SCORE, MIN_LEAD = 0.62, 0.25
"""A rotation must give faces this score, and this much more than the picture as it is. The detector also finds a
tilted face, and a driver who leans back scores a little higher once the picture is turned."""


class RotationCheck:
    """Compares how sure the detector is of a face in each quarter turn of the picture."""

    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector
        self._mean_scores = np.zeros(4)
        self._looks = self._checks = 0
        self.degrees = 0
        """The clockwise rotation that makes the picture upright, which is 0 unless another is clearly better."""

    def update(self, picture: Pixels, upright_score: float) -> None:
        self._looks += 1
        if self._looks > FIRST_CHECKS and self._looks % CHECK_EVERY and not self.degrees:
            return
        scores = np.array([upright_score, 0, 0, 0])
        if upright_score < SURE_SCORE:
            for turns in (1, 2, 3):
                faces = find_faces(self._detector, np.ascontiguousarray(np.rot90(picture, -turns)))
                scores[turns] = faces[0].score if faces else 0
        self._checks += 1
        self._mean_scores += max(EASING, 1 / self._checks) * (scores - self._mean_scores)
        best = int(self._mean_scores.argmax())
        is_clear = self._checks > 1 and self._mean_scores[best] >= max(MIN_SCORE, self._mean_scores[0] + MIN_LEAD)
        if is_clear or best == 0:  # Between the two, the last answer stands.
            self.degrees = 90 * best
