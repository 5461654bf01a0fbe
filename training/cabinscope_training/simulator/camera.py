"""Pinhole cameras, and a canvas that paints solids from the farthest to the nearest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cabinscope_core.windows import Pixels
from cabinscope_training.simulator.activities import Point

WIDTH, HEIGHT = 256, 192

Colour = Sequence[float]


class _Mount(NamedTuple):
    place: tuple[float, float, float]
    target: tuple[float, float, float]
    focal_px: float


MOUNTS = {
    "dash": _Mount((0.05, 0.72, 0.95), (0.0, 0.62, 0.0), 230),
    "rear": _Mount((0.4, 1.05, -0.2), (0.06, 0.35, 0.33), 230),
    "right": _Mount((1.15, 0.7, 0.35), (0.0, 0.5, 0.18), 220),
}


class Camera:
    def __init__(self, view: str, random: np.random.Generator) -> None:
        """No two vehicles have theirs in quite the same place."""
        mount = MOUNTS[view]
        self._place, self._focal_px = mount.place + random.normal(0, 0.015, 3), mount.focal_px
        forward = mount.target + random.normal(0, 0.015, 3) - self._place
        right = np.cross((0, 1, 0), forward)
        axes = np.stack([right, np.cross(right, forward), forward])
        self._axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)

    def project(self, points: ArrayLike) -> tuple[NDArray[np.int32], float]:
        """Pixels [N, 2] for points [N, 3], and the pixels that a metre takes up at their distance."""
        seen = (np.asarray(points) - self._place) @ self._axes.T
        scale = self._focal_px / np.maximum(seen[:, 2:], 0.1)
        return (seen[:, :2] * scale + (WIDTH / 2, HEIGHT / 2)).astype(np.int32), float(scale.mean())


@dataclass
class Canvas:
    """Holds lines with round ends, and flat faces, until a camera paints them."""

    _shapes: list[tuple[list[Point], float, Colour, float]] = field(default_factory=list)

    def line(self, points: Sequence[Point], thickness: float, colour: Colour, lift: float = 1) -> None:
        """With one point, a ball. A `lift` above 1 paints it over what lies at the same distance."""
        self._shapes.append(([*points, points[-1]], thickness, colour, lift))

    def face(self, corners: Sequence[Point], colour: Colour, lift: float = 1) -> None:
        self._shapes.append((list(corners), 0, colour, lift))

    def paint(self, camera: Camera, picture: Pixels) -> None:
        seen = [(*camera.project(points), thickness, colour, lift) for points, thickness, colour, lift in self._shapes]
        for pixels, scale, thickness, colour, _ in sorted(seen, key=lambda shape: shape[1] * shape[4]):
            if thickness:
                cv2.polylines(picture, [pixels], False, colour, max(1, round(thickness * scale)))
            else:
                cv2.fillConvexPoly(picture, pixels, colour)
