"""The starter on real video, whole and with the faults that cameras have in the field."""

import cv2
import numpy as np
import pytest

from cabinscope import Client, View
from cabinscope.analysis import Analyzer
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.bundle import MANIFEST, Bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database
from cabinscope_core.score_files import ScoreFile
from cabinscope_core.settings import Settings
from cabinscope_training.scores import Localization
from tests.support import bundles, footage, videos


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer()


@pytest.fixture
def drive(eval_data, tmp_path):
    """Writes 15 s with a call from 5 s to 10 s. From `from_s` on, each picture goes through `change`."""
    pictures = footage.drive(eval_data)

    def write(change=None, from_s=0, name="cabin", **options):
        def draw(index):
            changed = change(pictures[index], index) if change and index >= 10 * from_s else pictures[index]
            return np.ascontiguousarray(changed)

        return View(
            videos.write(tmp_path / f"{name}.mp4", 15, draw=draw, options={"preset": "veryfast"}, **options), name
        )

    return write


def spans(result):
    found = [(segment.label, segment.start_s, segment.end_s) for segment in result.segments]
    return found + [(span.reason, span.start_s, span.end_s) for span in result.unobserved]


def grey(picture):
    return picture.mean(axis=2, keepdims=True).repeat(3, axis=2)


def infrared(picture, index):
    rows, columns = np.mgrid[-1:1:304j, -1:1:600j]
    lit = 255 * (grey(picture) / 255 * (1 - 0.35 * (rows**2 + columns**2))[..., None]) ** 0.65
    return (lit + np.random.default_rng(index).normal(0, 5, (304, 600, 1))).clip(0, 255).astype(np.uint8)


def purple(picture, _):
    return (grey(picture) * (1, 0.45, 1)).astype(np.uint8)


def road(picture, _):
    return cv2.resize(picture[:152, 420:], (600, 304))


def driver_hidden(picture, _):
    return cv2.rectangle(picture.copy(), (0, 0), (330, 304), (50, 40, 30), -1)


def driver_smeared(picture, _):
    return np.hstack([cv2.GaussianBlur(picture, (0, 0), 12)[:, :400], picture[:, 400:]])


def colour_bars(_, index):
    colours = np.uint8([[191 * (bar >> bit & 1) for bit in range(3)] for bar in (7, 3, 6, 2, 5, 1, 4, 0)])
    return cv2.putText(colours.repeat(75, axis=0)[None].repeat(304, axis=0), str(index), (8, 290), 0, 0.5, (0, 0, 0))


@pytest.mark.parametrize("change", [None, infrared, purple])
def test_a_call_between_two_stretches_of_driving_is_the_only_segment(analyzer, drive, change):
    ((label, *times),) = spans(analyzer.analyze([drive(change)]))
    assert (label, times) == ("phone_call", pytest.approx([5, 10], abs=1))


def test_a_picture_that_is_stored_flipped_and_squeezed_gives_the_same_result(analyzer, drive):
    view = drive(
        lambda picture, _: cv2.resize(picture, (300, 304), interpolation=cv2.INTER_AREA), flipped=True, pixel_aspect=2
    )
    assert spans(analyzer.analyze([view])) == [("phone_call", 5, 10)]


@pytest.mark.parametrize(
    ("change", "reasons"),
    [
        (road, {"no_driver"}),
        (driver_hidden, {"no_driver"}),
        (driver_smeared, {"blurred", "no_driver"}),
        (lambda picture, _: cv2.GaussianBlur(picture, (0, 0), 8), {"blurred", "no_driver"}),
        (colour_bars, {"no_driver", "covered", "frozen"}),
        (lambda picture, _: (grey(picture) // 14).astype(np.uint8), {"dark", "covered"}),
    ],
    ids=["road", "hidden", "smeared", "out of focus", "bars", "dark"],
)
def test_a_driver_who_cannot_be_seen_is_unobserved(analyzer, drive, change, reasons):
    result = analyzer.analyze([drive(change, from_s=4)])
    assert result.segments == ()
    assert {span.reason for span in result.unobserved} <= reasons
    assert (result.unobserved[0].start_s, sum(span.end_s - span.start_s for span in result.unobserved)) == (4, 11)


def test_a_camera_that_is_upside_down_is_not_taken_for_good_driving(analyzer, drive):
    assert spans(analyzer.analyze([drive(lambda picture, _: picture[::-1, ::-1])])) == [("rotated", 1, 15)]


def test_a_picture_with_no_driver_accuses_nobody(analyzer, ball_video):
    result = analyzer.analyze([View(ball_video)])
    assert (result.segments, sum(span.end_s - span.start_s for span in result.unobserved)) == ((), 12)


def test_a_second_camera_never_erases_a_call(analyzer, drive, eval_data):
    driving = footage.drive(eval_data)[:50]
    result = analyzer.analyze([drive(), drive(lambda _, index: driving[index % 50], name="rear")])
    assert spans(result) == [("phone_call", 5, 10)]


def test_saved_scores_give_the_same_result_again(analyzer, drive, tmp_path):
    windows = []
    result = analyzer.analyze([drive(road, from_s=12), drive(infrared, name="rear")], on_window=windows.append)
    ScoreFile.of(analyzer.bundle.tracks["starter"], windows, result).save(tmp_path / "a.npz")
    again, result_again = Localization().run("a", ScoreFile.load(tmp_path / "a.npz"))
    np.testing.assert_allclose(*([window.distribution for window in run] for run in (windows, again)), atol=1e-6)
    assert (spans(result_again), result_again.unusable_views) == (spans(result), result.unusable_views)


def test_a_road_camera_cannot_stand_in_for_a_taped_cabin_lens(analyzer, drive):
    result = analyzer.analyze([drive(lambda picture, _: 0 * picture, from_s=10), drive(road, name="front")])
    assert spans(result) == [("phone_call", 5, 10), ("covered", 10, 15)]
    assert result.segments[0].views == ("cabin",)
    lost = [(total.view, total.reason, total.duration_s) for total in result.unusable_views]
    assert lost == [("cabin", "covered", 5), ("front", "no_driver", 15)]


@pytest.fixture
def two_front_seats(eval_data, tmp_path):
    """The person on the left is on the phone, and the one on the right is not."""
    left, right = (
        footage.pictures(eval_data / "cabins" / f"truck-{clip}.mp4", 5, 640, 360) for clip in ("07-15", "01b-02")
    )
    return videos.write(tmp_path / "two.mp4", 5, draw=lambda i: np.hstack([left[i][:, 100:540], right[i][:, 60:500]]))


@pytest.mark.parametrize(
    ("side", "expected"), [(None, [("unknown_driver", 0, 5)]), ("left", [("phone_call", 0, 5)]), ("Right", [])]
)
def test_a_passengers_phone_is_not_the_drivers(analyzer, two_front_seats, side, expected):
    assert spans(analyzer.analyze([View(two_front_seats, driver_side=side)])) == expected


@pytest.mark.parametrize(
    ("clip", "labels"),
    [
        ("footage/call", {"phone_call"}),
        ("footage/phone", {"texting"}),
        ("cabins/truck-07-01", {"smoking"}),
        ("cabins/truck-13-01", {"texting"}),
        ("cabins/mirror-1-01", {"yawning"}),
        ("cabins/truck-02-01", set()),  # A mask, and a hand at the head.
        ("cabins/dash-094-01", set()),  # The driver turns right round.
    ],
)
def test_real_clips_are_observed_throughout_and_get_their_label(analyzer, eval_data, clip, labels):
    result = analyzer.analyze([View(eval_data / f"{clip}.mp4")])
    assert ({segment.label for segment in result.segments}, result.status) == (labels, "complete")


def test_an_empty_seat_is_unobserved(analyzer, eval_data):
    result = analyzer.analyze([View(eval_data / "cabins" / "car-5-01.mp4")])
    assert spans(result) == [("no_driver", 21, 25)]


@pytest.mark.fleet
def test_a_class_that_is_added_to_a_copy_is_found_by_both_encoders(eval_data, tmp_path):
    Bundle.open().copy_to(copy := tmp_path / "copy")
    text = (copy / MANIFEST).read_text()
    (copy / MANIFEST).write_text(text.replace("\neating = [", '\nsunglasses = ["wearing dark sunglasses"]\neating = ['))
    result = Analyzer(copy).analyze([View(eval_data / "cabins" / "truck-03-01.mp4")])
    assert {segment.label for segment in result.segments} == {"sunglasses"}


@pytest.mark.fleet
def test_a_cluster_on_the_last_releases_starter_moves_to_this_one_and_agrees_with_analyze(
    analyzer, drive, two_front_seats
):
    settings = Settings.from_environment()
    BundleStore(settings.model_copy(update={"bundle": str(bundles.RELEASED_STARTER)})).start_with_one(
        Database(settings)
    )
    trips = [[drive(driver_hidden, from_s=12), drive(road, name="front")], [View(two_front_seats, driver_side="left")]]
    with Cluster(settings, any_ports=True, page=False) as cluster, Client() as client:
        assert cluster.bundle.id == Bundle.open().id
        for views in trips:
            assert client.submit(views) == analyzer.analyze(views)
