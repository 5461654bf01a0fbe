import csv
import json
import shutil

import pytest

from tests.support import videos
from tests.support.commands import refusal, run, running


@pytest.fixture
def at_cluster(cluster):
    return {"CABINSCOPE_HOME": str(cluster.settings.home)}


def test_analyze_prints_one_json_object(ball_bundle, ball_video):
    result = json.loads(run("analyze", ball_video, "--bundle", ball_bundle, "--json").stdout)
    assert (result["status"], result["duration_s"], result["unobserved"]) == ("complete", 12, [])
    (segment,) = result["segments"]
    assert [segment[key] for key in ("track", "label", "start_s", "end_s")] == ["starter", "red_ball", 4, 8]


def test_the_table_and_the_csv_both_show_what_was_unobserved(ball_bundle, tmp_path):
    path = videos.write(tmp_path / "a.mp4", 6, draw=videos.ball_scene(), keep=lambda t: not 2 <= t < 4)
    assert "0:02.0  0:04.0  unobserved (no_frames)" in run("analyze", path, "--bundle", ball_bundle).stdout
    (row,) = csv.DictReader(run("analyze", path, "--bundle", ball_bundle, "--csv").stdout.splitlines())
    assert (row["label"], row["start_s"], row["end_s"], row["reason"]) == ("unobserved", "2.0", "4.0", "no_frames")


def test_a_view_that_another_covered_for_is_still_reported(ball_bundle, ball_video, tmp_path):
    taped = videos.write(tmp_path / "taped.mp4", 12, draw=lambda index: videos.numbered(index) * (index < 50))
    lines = run("analyze", f"dash={ball_video}", f"rear={taped}", "--bundle", ball_bundle).stdout.splitlines()
    assert lines[-2].endswith("all of it observed.")
    assert lines[-1] == "The view rear was unusable for 0:07.0 (covered)."


def test_an_existing_path_is_a_path_even_with_an_equals_sign(ball_bundle, ball_video, tmp_path):
    shutil.copy(ball_video, tmp_path / "speed=50.mp4")
    done = run("analyze", "speed=50.mp4", "Rear=speed=50.mp4", "--bundle", ball_bundle, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["segments"][0]["views"] == ["cabin", "rear"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "nothing.mp4"], "nothing.mp4: no such file"),
        (["analyze", "empty.mp4"], "empty.mp4: the file is empty"),
        (["analyze", "notes.txt"], "notes.txt: not a video"),
        (["demo", "notes.txt"], "notes.txt: not a video"),
        (["analyze", "notes.txt", "--rotate", "45"], "90, 180 or 270"),
        (["analyze", "notes.txt", "--driver-side", "front"], "left or right, not 'front'"),
        (["preview", "notes.txt", "-o", "a.png"], "notes.txt: not a video"),
        (["preview", "rtsp://127.0.0.1:1/a", "--at", "3", "-o", "a.png"], "--at is for files"),
        (["analyze", "file:///etc/hostname"], "must be rtsp://"),
        (["analyze", "notes.txt", "--crop", "rear=0,0,1,1"], "unknown view rear"),
        (["analyze", "notes.txt", "--crop", "0,0,640,480"], "fractions"),
        (["analyze", "notes.txt", "--bundle", "nowhere"], "nowhere is not a bundle"),
        (["analyze", "notes.txt", "--colour"], "--colour"),
        (["submit", "notes.txt"], "no cluster answers"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(tmp_path, settings, arguments, cause):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("These are notes, and no video.\n" * 100)
    assert cause in refusal(*arguments, cwd=tmp_path, env=settings.to_environment())


def test_watch_prints_a_segment_as_it_starts_and_ends(at_cluster, ball_video):
    with running("watch", "--driver", "[bold]7", env=at_cluster) as watch:
        assert watch.stderr.readline().startswith("Watching")
        run("submit", ball_video, "--driver", "[bold]7", env=at_cluster)
        assert watch.stdout.readline().startswith("started")
        line = watch.stdout.readline()
    assert line.startswith("ended")
    assert "red_ball  0:04.0 - 0:08.0" in line
    assert "driver [bold]7" in line


def test_an_id_in_a_csv_cannot_become_a_formula(at_cluster, ball_video):
    run("submit", ball_video, "--driver", "=1+1", env=at_cluster)
    (row,) = csv.DictReader(run("segments", "--driver", "=1+1", "--csv", env=at_cluster).stdout.splitlines())
    assert row["driver_id"] == "'=1+1"
