"""Corrects the exposure and colour of night pictures, for models that learnt from ordinary photos."""

from typing import cast

import cv2
import numpy as np

from cabinscope_core.windows import Pixels

TARGET_WHITE = 180
"""A picture whose brightest parts are darker than this is brightened until they are not."""
MAX_GAIN = 8
PURPLE_BELOW = 0.75
"""With less green than this share of both red and blue, the colour comes from infrared light and means nothing."""


def white_level(picture: Pixels) -> float:
    """The level of the brightest parts, leaving out single lights."""
    step = max(1, len(picture) // 64)
    return float(np.quantile(picture[::step, ::step], 0.99))


def corrected(picture: Pixels) -> Pixels:
    red, green, blue, _ = cv2.mean(picture)
    if green < PURPLE_BELOW * min(red, blue):
        picture = cast(Pixels, cv2.transform(picture, np.full((3, 3), 1 / 3)))
    white = white_level(picture)
    if white < TARGET_WHITE:
        picture = cast(Pixels, cv2.convertScaleAbs(picture, alpha=min(TARGET_WHITE / max(white, 1), MAX_GAIN)))
    return picture
