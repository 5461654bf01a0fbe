"""Tells whether a camera shows anything: a covered, black or frozen picture is no evidence of normal driving."""

import cv2
import numpy as np
from av.video.frame import VideoFrame

from cabinscope_core.views import Crop
from cabinscope_core.windows import Pixels, Reason
from cabinscope_ingest.pictures import Converter

THUMBNAIL = 128
MIN_DETAIL = 0.3
"""In grey levels. A cabin at a tenth of its usual brightness still has twice this."""
FROZEN_AFTER_S = 2.0
"""Longer than a slow camera shows one frame."""


class Visibility:
    """Judges one view's pictures, in order of time."""

    def __init__(self, crop: Crop) -> None:
        self._crop = crop
        self._converter = Converter()
        self._still: Pixels | None = None
        self._still_since_s = 0.0

    def fault(self, frame: VideoFrame, time_s: float) -> Reason | None:
        thumbnail = self._converter.picture(frame, self._crop, THUMBNAIL)
        if detail(thumbnail) < MIN_DETAIL:
            return Reason.COVERED
        if self._still is None or _differs(thumbnail, self._still):
            self._still, self._still_since_s = thumbnail, time_s
        return Reason.FROZEN if time_s - self._still_since_s >= FROZEN_AFTER_S else None


def detail(thumbnail: Pixels) -> float:
    """The edge strength that a quarter of the picture reaches.

    Averaging down removes sensor noise, subtracting a blur removes the glow through a finger or tape, and the
    quantile passes over a burnt-in clock.
    """
    grey = cv2.resize(thumbnail.mean(axis=2, dtype=np.float32), (24, 24), interpolation=cv2.INTER_AREA)
    edges = np.abs(grey - cv2.blur(grey, (3, 3)))[1:-1, 1:-1]
    return float(np.quantile(edges, 0.75))


def _differs(one: Pixels, other: Pixels) -> bool:
    return bool(cv2.absdiff(one, other).max() > 0)
