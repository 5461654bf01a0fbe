"""One simulated driver in one cabin."""

from math import cos, sin

import cv2
import numpy as np

from cabinscope_core.windows import Pixels
from cabinscope_training.simulator.activities import TABLET, TABLET_USES, Point, Pose
from cabinscope_training.simulator.camera import HEIGHT, MOUNTS, WIDTH, Camera, Canvas, Colour

DARK, PAPER = (25, 25, 30), (235, 235, 230)


class Cabin:
    """Skin, hair, clothes, build, trim, light and sensor noise all come from `random`."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._skin = (np.array([250, 205, 170]) * random.uniform(0.45, 1)).tolist()
        self._hair = (np.array([120, 85, 45]) * random.uniform(0.1, 1.2)).tolist()
        self._shirt, self._trousers, self._cup = random.uniform(30, 230, (3, 3)).tolist()
        self._trim = (random.uniform(55, 110) + random.uniform(-12, 12, 3)).tolist()
        self._head = np.array([0, random.uniform(0.74, 0.8), random.uniform(0, 0.04)])
        self._light, self._noise = random.uniform(0.55, 1.15), random.uniform(2, 6)
        self._cameras = {view: Camera(view, random) for view in MOUNTS}
        panels = {view: self._trim + random.normal(0, 18, (6, 8, 1)) for view in MOUNTS}
        self._backdrops = {
            view: cv2.resize(each.clip(0, 255).astype(np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
            for view, each in panels.items()
        }
        self._grain = random.normal(0, self._noise, (2 * HEIGHT, WIDTH, 3)).astype(np.float32)

    def pictures(self, activity: str, pose: Pose, t: float) -> dict[str, Pixels]:
        """What each view sees `t` seconds into the trip."""
        canvas = Canvas()
        self._furnish(canvas)
        self._draw_body(canvas, pose)
        self._draw_head(canvas, pose)
        self._draw_props(canvas, activity, pose.right_hand, t)
        light = self._light * (1 + 0.12 * sin(0.7 * t) * sin(0.23 * t))
        pictures = {}
        for view, camera in self._cameras.items():
            picture = np.array(self._backdrops[view], np.uint8)
            canvas.paint(camera, picture)
            row = self._random.integers(HEIGHT)
            pictures[view] = (
                (picture * np.float32(light) + self._grain[row : row + HEIGHT]).clip(0, 255).astype(np.uint8)
            )
        return pictures

    def _furnish(self, canvas: Canvas) -> None:
        canvas.line([_at(0, 0.05, -0.2), _at(0, 0.45, -0.22)], 0.3, [0.6 * each for each in self._trim], lift=0.7)
        canvas.face(
            [_at(0.3, 0.25, 0.6), _at(0.55, 0.25, 0.6), _at(0.55, 0.45, 0.64), _at(0.3, 0.45, 0.64)], (40, 70, 100)
        )
        rim = [_at(0.18 * cos(angle), 0.45 + 0.16 * sin(angle), 0.53) for angle in np.linspace(0, 2 * np.pi, 17)]
        canvas.line(rim, 0.03, DARK)

    def _draw_body(self, canvas: Canvas, pose: Pose) -> None:
        canvas.line([_at(0, 0.15, 0), self._head - (0, 0.3, 0.02)], 0.3, self._shirt)
        for side, hand in ((-1, pose.left_hand), (1, pose.right_hand)):
            shoulder = self._head + _at(0.18 * side, -0.2, 0)
            elbow = (shoulder + hand) / 2 + (0.07 * side, -0.13, 0.03)
            canvas.line([_at(0.1 * side, 0.05, 0.05), _at(0.13 * side, 0.1, 0.48)], 0.14, self._trousers)
            canvas.line([shoulder, elbow], 0.09, self._shirt, lift=1.02)
            canvas.line([elbow, hand], 0.06, self._skin, lift=1.05)
            canvas.line([hand], 0.075, self._skin, lift=1.1)

    def _draw_head(self, canvas: Canvas, pose: Pose) -> None:
        turn, nod = pose.gaze

        def on_head(across: float, down: float, radius: float = 0.09) -> Point:
            yaw, pitch = turn + across, nod + down
            place: Point = self._head + radius * _at(sin(yaw) * cos(pitch), -sin(pitch), cos(yaw) * cos(pitch))
            return place

        canvas.line([on_head(0, -2.0, 0.03)], 0.2, self._hair, lift=1.05)
        canvas.line([on_head(0, 0.3, 0.015)], 0.185, self._skin, lift=1.05)
        for across in (-0.42, 0.42):
            canvas.line([on_head(across, -0.15)], 0.026, DARK, lift=1.05)
        canvas.line([on_head(-0.25, 0.5), on_head(0.25, 0.5)], 0.014, (150, 50, 50), lift=1.05)

    def _draw_props(self, canvas: Canvas, activity: str, hand: Point, t: float) -> None:
        if activity == "drinking":
            canvas.line([hand + _at(0, -0.04, 0.05), hand + _at(-0.01, 0.06, -0.03)], 0.07, self._cup, lift=1.2)
        elif activity == "phone_call_right":
            canvas.line([hand + _at(0, -0.05, 0.04), hand + _at(0, 0.06, 0)], 0.045, DARK, lift=1.25)
        elif activity in TABLET_USES:
            canvas.face(_on_tablet(-0.08, -0.08, 1.08, 1.08), DARK)
            for layer, (box, colour) in enumerate(_screen(activity, t)):
                canvas.face(_on_tablet(*box), colour, lift=1.04 + 0.1 * bool(layer))


def _screen(activity: str, t: float) -> list[tuple[tuple[float, float, float, float], Colour]]:
    """The backdrop, then what is on it, as boxes on a screen of one by one."""
    whole = (0, 0, 1, 1)
    if activity == "reading_news":
        return [(whole, PAPER), *(((0.1, y, 0.9, y + 0.07), DARK) for y in (np.arange(4) / 4 + t / 9) % 0.93)]
    if activity == "answering_questionnaires":
        return [(whole, (170, 205, 250)), *(((0.1, y, 0.25, y + 0.17), (20, 60, 170)) for y in (0.1, 0.4, 0.7))]
    if activity == "playing_games":
        x, y = 0.4 + 0.35 * sin(5 * t), 0.4 + 0.35 * cos(7 * t)
        return [(whole, (30, 170, 60)), ((x, y, x + 0.2, y + 0.2), (250, 230, 40))]
    return [(whole, (190 + 50 * sin(2 * t), 70 + 40 * sin(3 * t), 120)), ((0, 0, 1, 0.3 + 0.1 * sin(t)), (90, 40, 30))]


def _on_tablet(left: float, bottom: float, right: float, top: float) -> list[Point]:
    corners = ((left, bottom), (right, bottom), (right, top), (left, top))
    return [TABLET + _at(0.28 * (x - 0.5), 0.14 * (y - 0.5), 0.14 * (y - 0.5)) for x, y in corners]


def _at(x: float, y: float, z: float) -> Point:
    return np.array([x, y, z])
