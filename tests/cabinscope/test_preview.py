import cv2
import numpy as np
import pytest

from cabinscope import InputError, View
from cabinscope.analysis import Analyzer
from cabinscope.previewing import preview_files
from cabinscope_ingest.cutting import cut
from tests.support import bundles, videos
from tests.support.commands import run


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer()


def test_it_shows_the_very_picture_that_the_model_gets(analyzer, eval_data):
    view = View(eval_data / "cabins" / "dash-u68-01.mp4")
    (preview,) = preview_files(analyzer, [view], 7.2)
    (frames,) = list(cut([view], analyzer.bundle.manifest, bundles.DETECTOR))[7].frames.values()
    assert np.array_equal(preview.feeds[0].picture, frames[0])
    assert (preview.time_s, preview.problems) == (7.5, [])
    assert preview.remarks == [
        "The person on the right is taken as the driver. If that is wrong, give --driver-side left."
    ]


@pytest.mark.parametrize(
    ("clip", "placement", "problem"),
    [
        ("cabins/truck-01b-02", {"rotate": 90}, "turn it 270 degrees further"),
        ("cabins/truck-13-01", {}, "aim the camera lower"),
        ("footage/phone", {"crop": (0.7, 0, 1, 0.5)}, "No driver is seen"),
    ],
)
def test_it_says_what_is_wrong(analyzer, eval_data, clip, placement, problem):
    (preview,) = preview_files(analyzer, [View(eval_data / f"{clip}.mp4", **placement)], None)
    assert problem in " ".join(preview.problems)


def test_a_very_short_video_has_a_preview_but_a_moment_past_the_end_has_none(ball_bundle, tmp_path):
    views = [View(videos.write(tmp_path / "a.mp4", 0.3))]
    (preview,) = preview_files(Analyzer(ball_bundle), views, None)
    assert (preview.picture.shape, preview.feeds[0].picture.shape) == ((96, 160, 3), (224, 224, 3))
    with pytest.raises(InputError, match=r"9 s is past the end of the view cabin, at 0\.3 s"):
        preview_files(Analyzer(ball_bundle), views, 9)


def test_the_command_draws_every_view_of_a_trained_bundle(ball_video, tmp_path):
    taped = videos.write(tmp_path / "taped.mp4", 6, draw=lambda index: 0 * videos.numbered(index))
    done = run("preview", f"dash={ball_video}", f"rear={taped}", "--bundle", "simulated", "-o", tmp_path / "a.png")
    assert done.stdout.splitlines()[:2] == [
        "dash: Nothing is wrong with the framing.",
        "rear: The lens is covered, or the picture is black or white.",
    ]
    assert cv2.imread(tmp_path / "a.png").std() > 10
