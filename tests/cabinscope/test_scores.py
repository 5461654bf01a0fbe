"""Saving scores, fitting on them and localizing them, as a user does it."""

import csv
import json
import shutil

import cv2
import numpy as np
import pytest

from cabinscope_core.bundle import Bundle, write_bundle
from cabinscope_core.score_files import ScoreFile
from cabinscope_localization.fitted import Fitted
from cabinscope_localization.methods import localizers_for
from tests.support import bundles, videos
from tests.support.commands import refusal, run


def test_localize_gives_from_saved_scores_what_analyze_gave(ball_bundle, tmp_path):
    path = videos.write(
        tmp_path / "drive.mp4", 12.3, draw=videos.ball_scene((1, 5), (9, 13)), keep=lambda t: not 6 <= t < 8
    )
    options = ("--bundle", ball_bundle, "--csv", "--save-scores", tmp_path / "scores", "--plot", tmp_path / "line.png")
    analysed = list(csv.reader(run("analyze", path, *options).stdout.splitlines()))[1:]
    run("localize", tmp_path / "scores", "-o", tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["recording", "label", "start_s", "end_s", "confidence"]
    assert rows == [["drive", *each[1:5]] for each in analysed]
    assert [row[1] for row in rows] == ["red_ball", "unobserved", "red_ball"]
    assert list(np.load(tmp_path / "scores" / "drive.npz")) == ["labels", "hop_s", "cabin"]
    assert cv2.imread(tmp_path / "line.png").std() > 0


def test_the_submission_format_has_ids_and_whole_seconds(tmp_path):
    rows = [each.distribution for each in bundles.windows("00022222000")]
    np.savez(tmp_path / "17.npz", labels=bundles.LABELS, hop_s=1.0, dash=rows, rear=rows[:-2])
    assert run("localize", tmp_path, "--format", "aicity").stdout == "17 2 3 8\n"


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"labels": ["a", "b"], "dash": [[0.5, 0.5]]}, "not a scores file"),
        ({"labels": ["a", "b"], "hop_s": 1, "dash": [[3.0, -1.0]]}, "not probabilities"),
        ({"labels": ["a", "b"], "hop_s": 1, "dash": [[0.5, 0.2, 0.3]]}, "view dash has the shape [1, 3]"),
        ({"labels": np.array(["a", "b"], object), "hop_s": 1, "dash": [[0.5, 0.5]]}, "not a scores file"),
    ],
    ids=["no hop", "logits", "shape", "pickle"],
)
def test_a_bad_scores_file_gets_its_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    assert cause in refusal("localize", tmp_path)


def test_fit_trusts_the_better_view_and_beats_the_default_on_a_new_driver(score_data, fitted, tmp_path):
    weights = fitted.description.fusion.weights
    assert weights["cabin"]["call"] > weights["blurred"]["call"]
    fitted.save(tmp_path / "fitted")
    report = json.loads(
        run("evaluate", score_data, "--fitted", tmp_path / "fitted", "--plots", tmp_path, "--json").stdout
    )
    assert report["drivers"] == ["d0"]
    shutil.copytree(score_data, tmp_path / "d0")
    lines = (score_data / "labels.csv").read_text().splitlines()
    (tmp_path / "d0" / "labels.csv").write_text("\n".join(line for line in lines if line.startswith(("rec", "r0"))))
    assert report["overlap_score"] > json.loads(run("evaluate", tmp_path / "d0", "--json").stdout)["overlap_score"]
    assert {"reliability.png", "timeline-r0.png"} <= {path.name for path in tmp_path.iterdir()}


def test_a_tighter_budget_never_gives_more_false_segments_or_more_recall(fitted):
    points = [fitted.description.within(budget) for budget in (1000, 20, 5, 0)]
    assert points == sorted(points)
    assert [each.recall for each in points] == sorted((each.recall for each in points), reverse=True)
    assert points[-1].false_per_hour == 0


def test_fit_writes_a_bundle_whose_localizer_is_the_ranker(score_data, tmp_path):
    original = write_bundle(bundles.manifest(), tmp_path / "old", [])
    done = run(
        "fit",
        score_data,
        "--bundle",
        original.folder,
        "--hold-out",
        "d0,d1",
        "--false-per-hour",
        0,
        "-o",
        tmp_path / "new",
    )
    assert "in use" in done.stdout
    new = Bundle.open(tmp_path / "new")
    learnt = Fitted.load(next(new.folder.glob("*.fitted.*"))).description
    assert new.tracks["main"].localizer.min_confidence == learnt.within(0).min_confidence
    assert (new.tracks["main"].fusion, new.tracks["main"].trained_on) == (learnt.fusion, ("d2", "d3"))
    (localizer,) = localizers_for(new).values()
    events = [event for window in bundles.windows("0" * 9 + "1" * 9 + "0" * 20) for event in localizer.push(window)]
    assert (events[-1].kind, events[-1].segment.start_s, events[-1].segment.end_s) == ("ended", 9, 18)


def test_a_ranker_refuses_scores_of_other_labels(fitted, tmp_path):
    fitted.save(tmp_path / "fitted")
    np.savez(tmp_path / "a.npz", labels=["normal", "nap"], hop_s=1, dash=[[0.5, 0.5]])
    assert ScoreFile.load(tmp_path / "a.npz").labelling.background == ("normal",)
    assert "does not match what was fitted" in refusal("localize", tmp_path / "a.npz", "--fitted", tmp_path / "fitted")


def test_the_default_reaches_its_target_on_real_scores(eval_data):
    assert json.loads(run("evaluate", eval_data / "scores", "--json").stdout)["overlap_score"] >= 0.60
