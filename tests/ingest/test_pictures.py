import numpy as np
import pytest

from cabinscope_core.views import WHOLE, Placement
from cabinscope_ingest.exposure import corrected
from cabinscope_ingest.pictures import Converter
from cabinscope_ingest.reading import shots
from cabinscope_ingest.video import open_video
from tests.support import videos


def first_picture(path, **placement):
    with open_video(path) as video:
        shot = next(shots(video))
        return Converter(Placement(**placement)).in_proportion(shot.decode(), shot.pixel_aspect, WHOLE, 1000)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_every_display_matrix_is_applied_before_the_users_own_placement(tmp_path, rotation, flipped):
    scene = videos.numbered(5)
    path = videos.write(tmp_path / "a.mp4", 0.3, draw=lambda _: scene, rotation=rotation, flipped=flipped)
    assert np.abs(first_picture(path) - scene.astype(int)).mean() < 4
    assert np.abs(first_picture(path, rotate=90, mirror=True) - np.fliplr(np.rot90(scene, -1)).astype(int)).mean() < 4


@pytest.mark.parametrize(("rotate", "shape"), [(0, (96, 320, 3)), (90, (320, 96, 3))])
def test_wide_pixels_are_made_square(tmp_path, rotate, shape):
    assert first_picture(videos.write(tmp_path / "a.mp4", 0.3, pixel_aspect=2), rotate=rotate).shape == shape


def test_metadata_that_is_not_utf8_does_no_harm(tmp_path):
    path = videos.write(tmp_path / "a.mkv", 0.3)
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", b"\xff\xfe\xe9f"))
    assert first_picture(path).shape == (96, 160, 3)


def test_a_dark_picture_is_brightened_a_purple_one_is_greyed_and_a_good_one_is_left():
    day = videos.ball_scene((0, 1))(0)
    assert corrected(day) is day
    assert np.quantile(corrected(day // 5), 0.99) == pytest.approx(180, abs=5)
    assert np.ptp(corrected((day * (1, 0.4, 1)).astype(np.uint8)), axis=2).max() == 0
