"""The commands around models, as a user runs them."""

import filecmp
import json

import cv2
import pytest

import cabinscope
from cabinscope_core.bundle import Bundle
from cabinscope_training.datasets import Dataset
from cabinscope_training.simulator.trips import simulate
from tests.support.commands import refusal, run


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """One trip by a driver that the simulated bundle never saw."""
    folder = tmp_path_factory.mktemp("simulated") / "data"
    assert run("simulate", "--drivers", 1, "--seed", 2000, "-o", folder).returncode == 0
    return folder


def arguments(folder):
    return [f"{view.name}={view.path}" for view in Dataset.open(folder).recordings[0].views]


def test_train_evaluate_and_combine(ball_data, ball_video, tmp_path, own_cache):
    tiny = ("--size", 32, "--frames", 2, "--width", 4, "--batch", 8, "--epochs", 40)
    assert run("train", ball_data, "--model", "ds3d", *tiny, "--fold", "2/3", "-o", tmp_path / "a").returncode == 0
    assert "already exists" in refusal("train", ball_data, "--model", "ds3d", "-o", tmp_path / "a")
    report = json.loads(run("evaluate", ball_data, "--bundle", tmp_path / "a", "--plots", tmp_path, "--json").stdout)
    assert (report["drivers"], report["accuracy"], report["overlap_score"]) == (["d2"], 1, 1)
    assert cv2.imread(tmp_path / "confusion.png").std() > 0

    assert "track called distraction" in refusal("bundle", "combine", tmp_path / "a", "simulated", "-o", tmp_path / "b")
    run("bundle", "combine", tmp_path / "a", "starter", "-o", tmp_path / "b")
    assert list(Bundle.open(tmp_path / "b").tracks) == ["distraction", "starter"]
    assert (tmp_path / "b" / "distraction.cabin.safetensors").exists()


def test_the_same_seed_gives_the_same_trip(simulated, tmp_path):
    simulate(tmp_path / "again", [2000])
    names = [path.name for path in simulated.iterdir()]
    assert sorted(filecmp.cmpfiles(simulated, tmp_path / "again", names, shallow=False)[0]) == sorted(names)
    assert len(names) == 5


@pytest.mark.parametrize(
    ("labels", "views"), [("labels.csv", ["dash", "rear", "right"]), ("engagement.csv", ["dash", "rear"])]
)
def test_the_simulated_bundle_is_mostly_right_about_a_new_simulated_driver(simulated, labels, views):
    report = json.loads(
        run("evaluate", simulated, "--labels", simulated / labels, "--bundle", "simulated", "--json").stdout
    )
    assert report["accuracy"] > 0.8  # Reporting nothing scores about 0.5.
    assert list(report["views"]) == [*views, "ensemble"]


def test_a_missing_view_blinds_only_the_track_that_needs_it(simulated):
    views = [view for view in Dataset.open(simulated).recordings[0].views if view.name != "rear"]
    result = cabinscope.analyze(views, bundle="simulated")
    assert [(each.track, each.start_s, each.end_s) for each in result.unobserved] == [
        ("engagement", 0, result.duration_s)
    ]
    assert {(each.track, each.views) for each in result.segments} == {("distraction", ("dash", "right"))}


def test_explain_draws_each_ds3d_model(simulated, tmp_path):
    start_s = next(span.start_s for span in Dataset.open(simulated).recordings[0].spans if span.label == "using_tablet")
    done = run("explain", *arguments(simulated), "--bundle", "simulated", "--at", start_s + 2, "-o", tmp_path / "a.png")
    assert done.stdout.startswith("engagement / engagement, view dash: nda")
    assert len(done.stdout.splitlines()) == 3
    assert cv2.imread(tmp_path / "a.png").std() > 0


@pytest.mark.fleet
def test_demo_with_no_video_shows_both_tracks_beside_the_truth_and_says_that_it_is_simulated():
    lines = run("demo").stdout.splitlines()
    assert lines[0].startswith("This is a simulation")
    rows = [line.split() for line in lines if line.startswith(("engagement", "distraction"))]
    assert {row[0] for row in rows} == {"engagement", "distraction"}
    assert sum(row[4] == row[-1] for row in rows) >= 0.9 * len(rows)
