"""Tells whether a camera shows anything: a covered, black or frozen picture is no evidence of normal driving."""

from typing import cast

import cv2
import numpy as np
from av.video.frame import VideoFrame

from cabinscope_core.results import Reason
from cabinscope_core.views import Placement
from cabinscope_core.windows import Floats
from cabinscope_ingest.pictures import Converter

THUMBNAIL = 128
FROZEN_AFTER_S = 2.0
"""Longer than a slow camera shows one frame."""


class Visibility:
    """Judges one view's pictures, in order of time."""

    def __init__(self, placement: Placement) -> None:
        self._crop = placement.crop
        self._converter = Converter(placement)
        self._previous: Floats | None = None
        self._changed_s = 0.0

    def fault(self, frame: VideoFrame, time_s: float) -> Reason | None:
        thumbnail = self._converter.picture(frame, self._crop, THUMBNAIL)
        grey = cast(Floats, cv2.cvtColor(thumbnail.astype(np.float32), cv2.COLOR_RGB2GRAY))
        if self._previous is None or not is_repeat(grey, self._previous):
            self._changed_s = time_s
        self._previous = grey
        if is_blank(grey):
            return Reason.COVERED
        return Reason.FROZEN if time_s - self._changed_s >= FROZEN_AFTER_S else None


def is_blank(grey: Floats) -> bool:
    """Whether three quarters of the picture have no edges.

    Averaging down removes sensor noise, subtracting a blur removes the glow through a finger or tape, and the
    quantile passes over a burnt-in clock. A cabin measures about 20 grey levels by day, and 2 at a tenth of that
    brightness, so the bar is lower for a darker picture.
    """
    small = cv2.resize(grey, (24, 24), interpolation=cv2.INTER_AREA)
    edges = np.abs(small - cv2.blur(small, (3, 3)))[1:-1, 1:-1]
    return bool(np.quantile(edges, 0.75) < min(0.5 + 0.02 * float(grey.mean()), 2))


def is_repeat(grey: Floats, previous: Floats) -> bool:
    """Whether two pictures differ by no more than an encoder's rounding. Sensor noise, or one blink, is more."""
    change = np.abs(grey - previous)
    return bool(change.mean() < 0.2 and change.max() < 8)
