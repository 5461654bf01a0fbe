import cv2
import numpy as np
import pytest

from cabinscope_core.views import View
from cabinscope_ingest.cutting import cut
from tests.support import bundles, videos


def noisy(picture, index, strength):
    return np.clip(picture + np.random.default_rng(index).normal(0, strength, picture.shape), 0, 255).astype(np.uint8)


def taped_with_a_clock(index):
    glow = np.linspace(10, 60, videos.WIDTH)[None, :, None] * np.ones((videos.HEIGHT, 1, 3))
    return cv2.putText(noisy(glow, index, 3), f"12:00:{index}", (4, 90), 0, 0.3, (255, 255, 255))


def with_clock(picture, index, row):
    return cv2.putText(picture.copy(), f"12:00:{index // 10:02}", (4, row), 0, 0.35, (255, 255, 255))


def static(index, cell=1, streak=1):
    levels = np.random.default_rng(index).integers(0, 256, (videos.HEIGHT // cell, videos.WIDTH // cell // streak, 1))
    return levels.astype(np.uint8).repeat(cell, 0).repeat(cell * streak, 1).repeat(3, 2)


def smeared(index):
    return cv2.GaussianBlur(videos.numbered(index), (0, 0), 4)


def blinking(index):
    """Nothing moves but two eyes in the middle of the picture."""
    picture = videos.numbered(0)
    picture[44:48, 70:90] = 20 if index // 10 % 2 else 220
    return picture


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda i: 0 * videos.numbered(i), "covered"),
        (lambda i: 0 * videos.numbered(i) + 255, "covered"),
        (taped_with_a_clock, "covered"),
        (lambda i: videos.numbered(0), "frozen"),
        (lambda i: with_clock(videos.numbered(0), i, 90), "frozen"),
        (lambda i: with_clock(with_clock(videos.numbered(0), i, 90), i, 10), "frozen"),
        (lambda i: cv2.putText(videos.numbered(0), str(i // 10), (4, 52), 0, 0.35, (255, 255, 255)), "frozen"),
        (lambda i: static(i, cell=2), "noise"),
        (lambda i: static(i, streak=20), "noise"),
        (smeared, "blurred"),
        (lambda i: with_clock(smeared(i), i, 94), "blurred"),
        (blinking, None),
        (lambda i: noisy(videos.numbered(i) * 0.15, i, 2), None),
        (lambda i: noisy(videos.numbered(0), i, 4), None),
    ],
    ids=[
        "black",
        "white",
        "taped",
        "frozen",
        "frozen under a clock",
        "frozen under two lines of text",
        "frozen under a clock at the side",
        "static",
        "streaks",
        "smeared",
        "smeared under a clock",
        "blinking",
        "night",
        "sitting still",
    ],
)
def test_only_a_picture_that_shows_nothing_is_unobserved(tmp_path, draw, reason):
    path = videos.write(tmp_path / "a.mp4", 6, draw=draw, options={"qp": "16"})
    *clips, _ = cut([View(path)], bundles.manifest(), bundles.DETECTOR)
    assert [clip.reason for clip in clips[3:]] == [reason] * 3


def test_a_frozen_picture_stays_frozen_through_an_encoders_flicker_and_thaws_when_it_moves(tmp_path):
    def draw(index):
        picture = videos.numbered(index if index >= 60 else 0)
        picture[30:50] += 2 * (index >= 40)
        return picture

    path = videos.write(tmp_path / "a.mp4", 7, draw=draw, options={"qp": "0"})
    *clips, _ = cut([View(path)], bundles.manifest(), bundles.DETECTOR)
    assert [clip.reason for clip in clips] == [None, None, *["frozen"] * 4, None]
