"""Turns a decoded frame into the small, upright, cropped RGB picture that a model sees."""

from typing import cast

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from cabinscope_core.views import Crop, Placement
from cabinscope_core.windows import Pixels


class Converter:
    """Scales straight from the decoder's pixel format, so that no full-size RGB frame is ever made."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._reformatter = VideoReformatter()

    def picture(self, frame: VideoFrame, crop: Crop, width: int, height: int | None = None) -> Pixels:
        """The crop, stretched to [height, width, 3]; a square unless `height` is given."""
        height, turns = height or width, self._turns(frame)
        upright_width, upright_height = self.upright_size(frame)
        across, down = min(upright_width, round(width / crop.width)), min(upright_height, round(height / crop.height))
        scaled = self._reformatter.reformat(
            frame, *_turned(across, down, turns), "rgb24", interpolation="AREA", threads=1
        )
        left, top = int(crop.left * across), int(crop.top * down)
        rows, columns = max(1, round(crop.height * down)), max(1, round(crop.width * across))
        upright = np.rot90(cast(Pixels, scaled.to_ndarray()), turns)[:, :: -1 if self._placement.mirror else 1]
        return cast(Pixels, cv2.resize(upright[top : top + rows, left : left + columns], (width, height)))

    def in_proportion(self, frame: VideoFrame, longest_side: int) -> Pixels:
        """The view's own crop, never enlarged. Its sides are even, as encoders need."""
        (width, height), crop = self.upright_size(frame), self._placement.crop
        sides = width * crop.width, height * crop.height
        scale = min(1, longest_side / max(sides))
        return self.picture(frame, crop, *(max(2, 2 * round(side * scale / 2)) for side in sides))

    def upright_size(self, frame: VideoFrame) -> tuple[int, int]:
        return _turned(frame.width, frame.height, self._turns(frame))

    def _turns(self, frame: VideoFrame) -> int:
        """Quarter turns anticlockwise. PyAV reads the file's rotation, and leaves applying it to its caller."""
        return round((frame.rotation - self._placement.rotate) / 90) % 4


def _turned(width: int, height: int, turns: int) -> tuple[int, int]:
    return (height, width) if turns % 2 else (width, height)
