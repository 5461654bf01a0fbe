import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.results import Reason
from cabinscope_core.views import WHOLE, Side, View
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.driver_finder import DriverFinder
from cabinscope_ingest.face_detector import Face
from tests.support import bundles, footage, videos

FACES = st.builds(Face, st.floats(0, 1), st.floats(0, 0.5), st.floats(0.02, 0.9), st.floats(-1, 1), st.just(0.9))


def finder_that_saw(faces, side=None):
    finder = DriverFinder(bundles.DETECTOR, side)
    finder.height = 9 / 16
    finder.seats.update(faces)
    return finder


def first_clips(path, **feed):
    manifest = bundles.manifest(main=bundles.track(feeds={"picture": {"size": 32, **feed}}))
    *clips, _ = cut([View(path)], manifest, bundles.DETECTOR)
    return clips


@given(st.lists(FACES, max_size=4), st.sampled_from([None, *Side]))
def test_a_crop_is_always_a_part_of_the_picture(faces, side):
    finder = finder_that_saw(faces, side)
    for crop in (finder.driver_crop(), finder.face_crop()):
        assert isinstance(crop, Reason) or (min(crop) >= 0 and max(crop) < 1.0001 and min(crop.width, crop.height) > 0)


def test_the_crop_stops_short_of_a_passenger():
    driver, passenger = Face(0.6, 0.2, 0.2, 0, 0.9), Face(0.25, 0.2, 0.12, 0, 0.9)
    assert finder_that_saw([driver]).driver_crop().left < 0.25
    assert finder_that_saw([driver, passenger]).driver_crop().left == pytest.approx(0.4)


def test_with_no_face_the_crop_is_all_of_the_picture_where_the_driver_could_be():
    assert finder_that_saw([]).driver_crop() == WHOLE
    assert finder_that_saw([], Side.LEFT).driver_crop() == (0, 0, 0.6, 1)


def test_with_no_face_a_feed_that_needs_one_is_unobserved_and_the_drivers_is_not(tmp_path):
    path = videos.write(tmp_path / "a.mp4")
    assert {(len(clip.frames), clip.reason) for clip in first_clips(path, follow_face=True)} == {(0, "no_face")}
    assert {(len(clip.frames), clip.reason) for clip in first_clips(path, follow_driver=True)} == {(1, None)}


def test_the_crop_stays_on_a_real_drivers_face(eval_data):
    finder, middles = DriverFinder(bundles.DETECTOR, None), []
    for picture in footage.pictures(eval_data / "footage" / "phone.mp4", 13, 960, 540)[::10]:
        finder.look(picture)
        crop = finder.face_crop()
        middles.append(((crop.left + crop.right) / 2, (crop.top + crop.bottom) / 2))
    assert np.abs(np.array(middles) - (0.32, 0.38)).max() < 0.08


@pytest.mark.parametrize("clip", ["dash-094-01", "dash-052-01", "dash-072-01"])
def test_a_real_passenger_stays_out_of_the_crop_while_the_driver_turns_away(eval_data, clip):
    finder = DriverFinder(bundles.DETECTOR, None)
    for picture in footage.pictures(eval_data / "cabins" / f"{clip}.mp4", 5, 854, 480)[::5]:
        finder.look(picture)
        assert finder.seats.driver.face.x > 0.5
        assert finder.driver_crop().left > 0.3


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("clip", ["truck-01b-02", "dash-u74-01"])
def test_a_camera_that_is_not_upright_is_noticed(eval_data, clip, turns):
    finder = DriverFinder(bundles.DETECTOR, None)
    for picture in footage.pictures(eval_data / "cabins" / f"{clip}.mp4", 4, 640, 360)[::10]:
        finder.look(np.ascontiguousarray(np.rot90(picture, turns)), check_rotation=True)
    assert finder.rotation.degrees == 90 * turns
