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


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda i: 0 * videos.numbered(i), "covered"),
        (lambda i: 0 * videos.numbered(i) + 255, "covered"),
        (taped_with_a_clock, "covered"),
        (lambda i: videos.numbered(0), "frozen"),
        (lambda i: noisy(videos.numbered(i) * 0.15, i, 2), None),
        (lambda i: noisy(videos.numbered(0), i, 4), None),
    ],
    ids=["black", "white", "taped", "frozen", "night", "sitting still"],
)
def test_only_a_picture_that_shows_nothing_is_unobserved(tmp_path, draw, reason):
    path = videos.write(tmp_path / "a.mp4", 6, draw=draw, options={"qp": "16"})
    *clips, _ = cut([View(path)], bundles.manifest())
    assert [clip.reason for clip in clips[3:]] == [reason] * 3
