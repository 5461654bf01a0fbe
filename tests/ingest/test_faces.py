from itertools import islice

import av
import numpy as np
import pytest

from cabinscope_core.views import WHOLE, Placement, View
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.faces import Face, FaceTracker, Steadier
from tests.support import bundles, videos

DRIVER, ELSEWHERE = Face(100, 80, 40), Face(300, 150, 40)


def followed(*looks):
    steadier = Steadier()
    for found in looks:
        steadier.update(found)
    return steadier.face


def test_the_crop_is_held_while_the_face_is_turned_away():
    assert followed([DRIVER], [DRIVER], *[[]] * 100) == DRIVER


def test_a_false_detection_or_a_passenger_does_not_move_it():
    assert (
        followed([DRIVER], [DRIVER], [ELSEWHERE], [DRIVER], [ELSEWHERE], [ELSEWHERE], *[[ELSEWHERE, DRIVER]] * 9)
        == DRIVER
    )


def test_a_false_first_detection_is_corrected():
    assert followed([ELSEWHERE], [ELSEWHERE], [DRIVER], [], [DRIVER], [DRIVER]) == DRIVER


def test_one_sighting_is_not_enough_to_start():
    assert followed([ELSEWHERE], [], [DRIVER]) is None


def test_jitter_is_damped():
    assert followed([DRIVER], [DRIVER], [DRIVER._replace(x=110)]).x == pytest.approx(103)


def test_with_no_face_the_feed_is_unobserved(tmp_path):
    manifest = bundles.manifest(main=bundles.track(feeds={"face": {"size": 32, "follow_face": True}}))
    *clips, _ = cut([View(videos.write(tmp_path / "a.mp4", draw=videos.ball_scene()))], manifest)
    assert {(len(clip.frames), clip.reason) for clip in clips} == {(0, "no_face")}


def test_the_crop_stays_on_a_real_drivers_face(eval_data):
    tracker = FaceTracker(WHOLE, Placement())
    with av.open(eval_data / "footage" / "phone.mp4") as source:
        looks = [tracker.look(frame) or tracker.crop for frame in islice(source.decode(video=0), 0, None, 30)]
    middles = [((crop.left + crop.right) / 2, (crop.top + crop.bottom) / 2) for crop in looks[4:]]
    assert np.abs(np.array(middles) - (0.32, 0.38)).max() < 0.08
