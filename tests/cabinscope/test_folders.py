import json

import pytest

from cabinscope.cli.videos import named
from cabinscope.folders import trips_in
from tests.support import videos
from tests.support.commands import run


def test_files_are_grouped_into_trips_views_and_parts(tmp_path):
    names = "a.mp4 a.mov b.dash.mp4 b.rear.mp4 c.final.mp4 2027.01.02.mp4 notes.txt ._a.mp4 day/10.mp4 day/9.mp4"
    (tmp_path / "day").mkdir()
    for name in names.split():
        (tmp_path / name).touch()
    assert {name: [(view, path.name) for view, path in files] for name, files in trips_in(tmp_path).items()} == {
        "2027.01.02": [("cabin", "2027.01.02.mp4")],
        "a": [("cabin", "a.mov")],
        "a.mp4": [("cabin", "a.mp4")],
        "b": [("dash", "b.dash.mp4"), ("rear", "b.rear.mp4")],
        "c.final": [("cabin", "c.final.mp4")],
        "day/": [("cabin", "9.mp4"), ("cabin", "10.mp4")],
    }


@pytest.mark.parametrize(
    ("names", "views"), [(["t.dash.mp4", "t.rear.mp4"], ["dash", "rear"]), (["1.mp4", "2.mp4"], ["cabin", "cabin"])]
)
def test_files_given_without_names_are_views_only_if_their_own_names_say_so(tmp_path, names, views):
    for name in names:
        (tmp_path / name).touch()
    assert [view for view, _ in named([str(tmp_path / name) for name in names])] == views


@pytest.mark.parametrize("command", ["analyze", "submit"])
def test_a_folder_is_carried_on_past_a_bad_trip_and_an_activity_across_two_files_is_one(cluster, tmp_path, command):
    (tmp_path / "day").mkdir()
    (tmp_path / "broken.mp4").write_text("no video")
    videos.write(tmp_path / "day" / "1.mp4", 6, draw=videos.ball_scene((3, 6)))
    videos.write(tmp_path / "day" / "2.ts", 6, draw=videos.ball_scene((0, 2)))
    env = {"CABINSCOPE_HOME": str(cluster.settings.home), "CABINSCOPE_BUNDLE": str(cluster.bundle.folder)}
    done = run(command, tmp_path, "--json", env=env)
    (trip,), (failure,) = json.loads(done.stdout).values()
    assert [(each["start_s"], each["end_s"]) for each in trip["segments"]] == [(3, 8)]
    assert (trip["name"], trip["status"], trip["duration_s"], failure["name"]) == ("day/", "complete", 12, "broken")
    assert done.returncode == 1
    assert done.stderr.startswith("error: 1 of 2 trips failed: broken")
