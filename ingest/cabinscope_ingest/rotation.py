"""Notices a camera that is mounted upside down or on its side, and has no tag to say so."""

import numpy as np

from cabinscope_core.windows import Pixels
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.face_search import find_faces

FIRST_CHECKS, CHECK_EVERY = 3, 30
"""In looks. A picture that seems rotated is checked at every look."""
EASING = 0.3
MIN_SCORE, MIN_LEAD = 0.66, 0.1
"""A rotation must give faces this mean score, and this much more than the picture as it is. The detector also finds a
tilted face, and a driver who leans back can score a little higher once the picture is turned."""


class RotationCheck:
    """Compares how sure the detector is of a face in each quarter turn of the picture."""

    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector
        self._mean_scores = np.zeros(4)
        self._looks = self._checks = 0
        self.degrees = 0
        """The clockwise rotation that makes the picture upright, which is 0 unless another is clearly better."""

    def update(self, picture: Pixels) -> None:
        self._looks += 1
        if self._looks > FIRST_CHECKS and self._looks % CHECK_EVERY and not self.degrees:
            return
        scores = np.array([self._best_score(np.rot90(picture, -turns)) for turns in range(4)])
        self._checks += 1
        self._mean_scores += max(EASING, 1 / self._checks) * (scores - self._mean_scores)
        best = int(self._mean_scores.argmax())
        is_clear = self._checks > 1 and self._mean_scores[best] >= max(MIN_SCORE, self._mean_scores[0] + MIN_LEAD)
        if is_clear or best == 0:  # Between the two, the last answer stands.
            self.degrees = 90 * best

    def _best_score(self, picture: Pixels) -> float:
        return max((face.score for face in find_faces(self._detector, np.ascontiguousarray(picture))), default=0)
