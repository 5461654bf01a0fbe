"""Tells whether a camera shows anything: a covered, smeared or frozen picture is no evidence of normal driving."""

from typing import cast

import cv2
import numpy as np
from av.video.frame import VideoFrame

from cabinscope_core.results import Reason
from cabinscope_core.views import Placement
from cabinscope_core.windows import Floats, Pixels
from cabinscope_ingest.exposure import white_level
from cabinscope_ingest.pictures import Converter

THUMBNAIL = 128
FROZEN_AFTER_S = 2.0
"""Longer than a slow camera shows one frame."""
MIN_SHARPNESS = 0.28
"""Real cabins measure 0.4 to 0.8, and under 0.3 once blurred by a seventieth of their width."""
MIN_PIXELS_FOR_SHARPNESS = 64
"""A picture with a shorter side than this looks blurred in the thumbnail only because it is enlarged."""
MIN_CORRELATION = 0.3
"""Of neighbouring areas. Real cabins measure 0.6 or more."""
MIN_WHITE_LEVEL = 24
"""Of 255. A picture with nothing brighter has too few grey levels to show a phone, however it is brightened."""
ROUNDING = 8
"""An encoder changes no pixel of a repeated picture by this many grey levels."""


class Visibility:
    """Judges one view's pictures, in order of time."""

    def __init__(self, placement: Placement) -> None:
        self._crop = placement.crop
        self._converter = Converter(placement)
        self._previous: Floats | None = None
        self._changed_s = 0.0

    def fault(self, frame: VideoFrame, time_s: float) -> Reason | None:
        grey = _grey(self._converter.picture(frame, self._crop, THUMBNAIL))
        if self._previous is None or not is_repeat(grey, self._previous):
            self._changed_s = time_s
        self._previous = grey
        if is_blank(grey):
            return Reason.COVERED
        if is_static(grey):
            return Reason.NOISE
        pixels = min(frame.width, frame.height) * min(self._crop.width, self._crop.height)
        if pixels >= MIN_PIXELS_FOR_SHARPNESS and sharpness(grey) < MIN_SHARPNESS:
            return Reason.BLURRED
        return Reason.FROZEN if time_s - self._changed_s >= FROZEN_AFTER_S else None


def seat_fault(picture: Pixels, has_face: bool) -> Reason | None:
    """Judges the picture of the driver's seat alone, which can be hidden while the rest of the view is clear."""
    if white_level(picture) < MIN_WHITE_LEVEL:
        return Reason.DARK
    if has_face:
        return None
    grey = _grey(cast(Pixels, cv2.resize(picture, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)))
    if is_blank(grey, share=0.6):
        return Reason.NO_DRIVER
    return Reason.BLURRED if sharpness(grey) < MIN_SHARPNESS else None


def is_blank(grey: Floats, share: float = 0.75) -> bool:
    """Whether that share of the picture has no edges.

    Averaging down removes sensor noise, subtracting a blur removes the glow through a finger or tape, and the
    quantile passes over a burnt-in clock. A cabin measures about 20 grey levels by day, and 2 at a tenth of that
    brightness, so the bar is lower for a darker picture.
    """
    small = cv2.resize(grey, (24, 24), interpolation=cv2.INTER_AREA)
    edges = np.abs(small - cv2.blur(small, (3, 3)))[1:-1, 1:-1]
    return bool(np.quantile(edges, share) < min(0.5 + 0.02 * float(grey.mean()), 2))


def is_static(grey: Floats) -> bool:
    """Whether the picture is noise, as from a lost analogue signal: an area says nothing about the next one."""
    small = cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA)
    small = small - small.mean()
    covariance = min((small[1:] * small[:-1]).mean(), (small[:, 1:] * small[:, :-1]).mean())
    return bool(covariance < MIN_CORRELATION * small.var())


def sharpness(grey: Floats) -> float:
    """The strength of fine edges over that of coarse ones, which depends on neither brightness nor contrast.

    The top and bottom are left out, since text that the camera burns in stays sharp behind a smeared lens.
    """
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma)[14:-14, 4:-4] for sigma in (0.7, 1.5, 4))
    return float(np.quantile(np.abs(fine - middle), 0.97) / (np.quantile(np.abs(middle - coarse), 0.97) + 1e-3))


def is_repeat(grey: Floats, previous: Floats) -> bool:
    """Whether two pictures differ by no more than an encoder's rounding. Sensor noise, or one blink, is more.

    A burnt-in clock keeps running over a frozen picture. So changes do not count if they are a few lines of text
    high, and in the top or bottom quarter.
    """
    change = np.abs(grey - previous)
    is_text = np.convolve(change.max(axis=1) >= ROUNDING, np.ones(5), "same") > 0  # With two rows on each side.
    is_text[THUMBNAIL // 4 : -THUMBNAIL // 4] = False
    rest = change[~is_text]
    return bool(is_text.mean() <= 0.25 and rest.mean() < 0.2 and rest.max() < ROUNDING)


def _grey(picture: Pixels) -> Floats:
    return cast(Floats, cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_RGB2GRAY))
