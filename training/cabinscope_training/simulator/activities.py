"""What a simulated driver can do, and the pose for each moment of it.

Places are in metres from the middle of the seat: x to the driver's right, y up, z forward.
"""

from math import sin
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Point = NDArray[np.float64]

TABLET = np.array([0.02, 0.3, 0.36])
TABLET_USES = ("reading_news", "watching_videos", "playing_games", "answering_questionnaires")
ONE_HANDED = ("drinking", "phone_call_right", "adjusting_panel", "reaching_behind")
ACTIVITIES = ("road_checking", *TABLET_USES, *ONE_HANDED)


class Pose(NamedTuple):
    left_hand: Point
    right_hand: Point
    gaze: Point
    """The turn of the head to the right and downwards, in radians."""

    def towards(self, other: "Pose", share: float) -> "Pose":
        return Pose(*(mine + share * (theirs - mine) for mine, theirs in zip(self, other, strict=True)))


def labels_of(activity: str) -> dict[str, str]:
    """An activity's label on each track. One-handed activities leave the eyes on the road."""
    return {
        "engagement": "driving" if activity in ONE_HANDED else activity,
        "distraction": "using_tablet" if activity in TABLET_USES else activity if activity in ONE_HANDED else "normal",
    }


def pose(activity: str, t: float) -> Pose:
    """The pose `t` seconds into the trip."""
    steer = 0.04 * sin(0.9 * t)
    on_wheel, gaze = (-0.17, 0.5 + steer, 0.5), (0.12 * sin(0.5 * t), 0.0)
    holding, down = (-0.13, 0.3, 0.34), (0.05, 0.65)
    parts = {
        "driving": (on_wheel, (0.17, 0.5 - steer, 0.5), gaze),
        "road_checking": ((-0.15, 0.16, 0.28), (0.17, 0.16, 0.28), (0.6 * sin(2.2 * t), -0.05)),
        "reading_news": (holding, (0.06, 0.33 + 0.03 * sin(3 * t), 0.33), down),
        "watching_videos": (holding, (0.18, 0.3, 0.34), down),
        "playing_games": ((-0.1, 0.3 + 0.03 * sin(13 * t), 0.31), (0.14, 0.3 + 0.03 * sin(11 * t), 0.31), down),
        "answering_questionnaires": (holding, (0.1, 0.37 + 0.05 * sin(6 * t), 0.28), down),
        "drinking": (on_wheel, (0.04, 0.66 + 0.02 * sin(2 * t), 0.19), (0.0, -0.2)),
        "phone_call_right": (on_wheel, (0.13, 0.73, 0.05), gaze),
        "adjusting_panel": (on_wheel, (0.42, 0.36 + 0.02 * sin(5 * t), 0.56), (0.25, 0.05)),
        "reaching_behind": (on_wheel, (0.5, 0.42 + 0.04 * sin(2 * t), -0.3), (0.35, 0.0)),
    }[activity]
    return Pose(*map(np.array, parts))
