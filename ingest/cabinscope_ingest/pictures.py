"""Turns a decoded frame into the small, upright, cropped RGB picture that a model sees."""

from typing import cast

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from cabinscope_core.views import Crop
from cabinscope_core.windows import Pixels


class Converter:
    """Scales straight from the decoder's pixel format, so that no full-size RGB frame is ever made."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def picture(self, frame: VideoFrame, crop: Crop, size: int) -> Pixels:
        """The crop, stretched to [size, size, 3]."""
        turns = round(frame.rotation / 90) % 4
        upright_width, upright_height = _turned(frame.width, frame.height, turns)
        width = min(upright_width, round(size / crop.width))
        height = min(upright_height, round(size / crop.height))
        scaled = self._reformatter.reformat(
            frame, *_turned(width, height, turns), "rgb24", interpolation="AREA", threads=1
        )
        left, top = int(crop.left * width), int(crop.top * height)
        rows, columns = max(1, round(crop.height * height)), max(1, round(crop.width * width))
        upright = np.rot90(cast(Pixels, scaled.to_ndarray()), turns)
        return cast(Pixels, cv2.resize(upright[top : top + rows, left : left + columns], (size, size)))


def _turned(width: int, height: int, turns: int) -> tuple[int, int]:
    return (height, width) if turns % 2 else (width, height)
