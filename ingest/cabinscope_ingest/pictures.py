"""Turns a decoded frame into the small, upright, cropped RGB picture that a model sees."""

import math
from typing import NamedTuple, cast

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
        height, (is_flipped, turns) = height or width, self._orientation(frame)
        upright_width, upright_height = _turned(frame.width, frame.height, turns)
        across, down = min(upright_width, round(width / crop.width)), min(upright_height, round(height / crop.height))
        scaled = self._reformatter.reformat(
            frame, *_turned(across, down, turns), "rgb24", interpolation="AREA", threads=1
        )
        stored = cast(Pixels, scaled.to_ndarray())
        upright = np.rot90(np.fliplr(stored) if is_flipped else stored, turns)
        return cast(
            Pixels,
            cv2.resize(part_of(np.fliplr(upright) if self._placement.mirror else upright, crop), (width, height)),
        )

    def in_proportion(self, frame: VideoFrame, pixel_aspect: float, crop: Crop, longest_side: int) -> Pixels:
        """The crop with square pixels, and no larger than it is shown. Its sides are even, as encoders need."""
        width, height = self.shown_size(frame, pixel_aspect)
        sides = width * crop.width, height * crop.height
        scale = min(1, longest_side / max(sides))
        return self.picture(frame, crop, *(max(2, 2 * round(side * scale / 2)) for side in sides))

    def shown_size(self, frame: VideoFrame, pixel_aspect: float) -> tuple[int, int]:
        """The width and height of the upright picture, in square pixels."""
        return _turned(round(frame.width * pixel_aspect), frame.height, self._orientation(frame).turns)

    def _orientation(self, frame: VideoFrame) -> "_Orientation":
        """PyAV leaves applying the file's display matrix to its caller, and reads a flip in it as a rotation."""
        is_flipped, degrees = False, 0.0
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            is_flipped = a * d < b * c
            degrees = math.degrees(math.atan2(b, -a) if is_flipped else math.atan2(-b, a))
        return _Orientation(is_flipped, round((degrees - self._placement.rotate) / 90) % 4)


class _Orientation(NamedTuple):
    """To make a stored picture upright, swap its left and right if it is flipped, then turn it."""

    is_flipped: bool
    turns: int
    """Quarter turns anticlockwise."""


def part_of(picture: Pixels, crop: Crop) -> Pixels:
    """At least one pixel of it."""
    height, width, _ = picture.shape
    left, top = int(crop.left * width), int(crop.top * height)
    return picture[top : top + max(1, round(crop.height * height)), left : left + max(1, round(crop.width * width))]


def _turned(width: int, height: int, turns: int) -> tuple[int, int]:
    return (height, width) if turns % 2 else (width, height)
