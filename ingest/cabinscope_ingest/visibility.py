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
FROZEN_TOLERANCE = 3
"""A frozen picture has to change this many times as much to be moving again: each key frame changes it a little."""
MIN_SHARPNESS = 0.28
"""Real cabins measure over 0.4, and under 0.3 once blurred by a seventieth of their width."""
MIN_SEAT_SHARPNESS_WITH_FACE, MIN_SEAT_SHARPNESS = 0.34, 0.4
"""Small objects at the driver's seat are lost sooner, above all when not even the face can be found."""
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
        self._changed_s, self._is_frozen = 0.0, False

    def fault(self, frame: VideoFrame, time_s: float) -> Reason | None:
        grey = _grey(self._converter.picture(frame, self._crop, THUMBNAIL))
        tolerance = FROZEN_TOLERANCE if self._is_frozen else 1
        if self._previous is None or not is_repeat(grey, self._previous, tolerance):
            self._changed_s = time_s
        self._previous, self._is_frozen = grey, time_s - self._changed_s >= FROZEN_AFTER_S
        if is_blank(grey):
            return Reason.COVERED
        if is_static(grey):
            return Reason.NOISE
        pixels = min(frame.width, frame.height) * min(self._crop.width, self._crop.height)
        if pixels >= MIN_PIXELS_FOR_SHARPNESS and sharpness(grey) < MIN_SHARPNESS:
            return Reason.BLURRED
        return Reason.FROZEN if self._is_frozen else None


def seat_fault(picture: Pixels, has_face: bool) -> Reason | None:
    """Judges the picture of the driver's seat alone, which can be hidden while the rest of the view is clear."""
    if white_level(picture) < MIN_WHITE_LEVEL:
        return Reason.DARK
    grey = _grey(cast(Pixels, cv2.resize(picture, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)))
    if not has_face and is_blank(grey, share=0.6):
        return Reason.NO_DRIVER
    needed = MIN_SEAT_SHARPNESS_WITH_FACE if has_face else MIN_SEAT_SHARPNESS
    return Reason.BLURRED if sharpness(grey) < needed else None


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


def is_repeat(grey: Floats, previous: Floats, tolerance: float = 1) -> bool:
    """Whether two pictures differ by no more than an encoder's rounding. Sensor noise, or one blink, is more.

    A burnt-in clock keeps running over a frozen picture. So changes do not count if they are a few lines of text
    high, and outside the middle of the picture.
    """
    change = np.abs(grey - previous) / tolerance
    is_outer = np.ones_like(change, bool)
    is_outer[THUMBNAIL // 4 : -THUMBNAIL // 4, THUMBNAIL // 4 : -THUMBNAIL // 4] = False
    changed_rows = ((change >= ROUNDING) & is_outer).any(axis=1)
    text_rows = np.convolve(changed_rows, np.ones(5), "same") > 0  # With two rows on each side.
    rest = change[~(text_rows[:, None] & is_outer)]
    return bool(text_rows.mean() <= 0.25 and rest.mean() < 0.2 and rest.max() < ROUNDING)


def _grey(picture: Pixels) -> Floats:
    return cast(Floats, cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_RGB2GRAY))
