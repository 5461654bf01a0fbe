import json
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope import Client, Review, Segment, Span, Verdict, View
from cabinscope.cluster.supervisor import Cluster
from cabinscope.exporting import labels_of
from cabinscope_core.bundle import MANIFEST, Bundle
from cabinscope_core.database import Database, segments
from cabinscope_core.settings import Settings
from cabinscope_training.datasets import Dataset
from tests.support import stored, videos
from tests.support.commands import refusal, run

GUIDE = Path(__file__).parents[2] / "docs" / "teaching.md"


@pytest.mark.fleet
@pytest.mark.timeout(600)
def test_the_guide_leads_from_review_to_a_better_bundle_in_use(tmp_path):
    """The starter knows no ball, so reviewers add each one."""
    settings = Settings.from_environment()
    video = videos.write(tmp_path / "a.mp4", 14, draw=videos.ball_scene((8, 11)))
    with Cluster(settings, any_ports=True, page=False), Client() as client:
        for driver in ("=d1", "d2", "d3", "d4"):
            trip = client.upload(video, driver_id=driver)
            client.wait(trip.trip_id)
            client.add_segment(trip.trip_id, "ball", 8, 11)
            client.mark_normal(trip.trip_id, 4, 7)
        commands = [
            shlex.split(line, comments=True) for line in re.findall(r"^cabinscope (.*)", GUIDE.read_text(), re.M)
        ]
        assert [each[0] for each in commands] == ["export", "train", "compare", "bundle"]
        for command in commands:
            done = run(*command, cwd=tmp_path)
            assert done.returncode == 0, done.stderr
        data, bundle = (tmp_path / command[command.index("-o") + 1] for command in commands[:2])
        recording = Dataset.open(data).recordings[0]
        assert recording.spans == (("normal", 3, 6), ("ball", 7, 10))
        assert [each.span for each in client.submit(video).segments] == [("ball", 8, 11)]
        backwards = run("compare", bundle, "starter", data, "--json")
        figures = json.loads(backwards.stdout)
        assert (backwards.returncode, figures["drivers"], figures["old"]["recall"], figures["new"]["recall"]) == (
            3,
            ["=d1"],
            1,
            0,
        )
        learnt_from, held_out = (client.erase(driver_id=each) for each in ("d2", "=d1"))
        assert learnt_from.exports == held_out.exports == (str(data),)
        assert (learnt_from.bundles, held_out.bundles) == ((f"{Bundle.open(bundle).id} {bundle}",), ())


def test_with_nothing_normal_yet_unreviewed_time_is_still_unlabelled(settings, ball_video, tmp_path):
    trip = stored.trip(settings, [View(ball_video)], [("ball", 4, 8), ("ball", 9, 10)])
    assert "no reviewed span" in refusal("export", "-o", tmp_path / "data")
    with Database(settings).writing() as db:
        first = segments.of_trip(db, trip.trip_id)[0]
        segments.update(
            db, segments.Key.of(first.segment_id), judged(*first.segment.span[1:], "confirmed", trip.created_at)
        )
    assert "also needs normal driving" in run("export", "-o", tmp_path / "data").stdout
    assert [each.spans for each in Dataset.open(tmp_path / "data").recordings] == [(("call", 3, 7),)]


def test_bundles_are_never_compared_on_drivers_that_one_has_seen(ball_data, ball_bundle, tmp_path):
    Bundle.open(ball_bundle).copy_to(seen := tmp_path / "seen")
    text = (seen / MANIFEST).read_text()
    (seen / MANIFEST).write_text(text.replace("[tracks.starter]", '[tracks.starter]\ntrained_on = ["d1", "D2", "d3"]'))
    assert "was trained on" in refusal("compare", seen, "starter", ball_data)


def judged(start_s, end_s, verdict, when=None):
    review = None if verdict == "unreviewed" else Review(verdict, "", "", when, Span("call", start_s, end_s))
    return Segment("starter", "call", start_s, end_s, 1, (), "", review=review)


SPANS = st.tuples(st.integers(0, 30), st.integers(1, 10)).map(lambda each: (each[0], sum(each)))


@given(st.lists(st.tuples(SPANS, st.sampled_from(Verdict)), max_size=6), st.lists(SPANS, max_size=3))
def test_a_moment_is_normal_only_if_it_was_cleared_and_nothing_stands_against_it(found, marked):
    spans = labels_of([judged(*span, verdict) for span, verdict in found], [Span("normal", *each) for each in marked])
    for time_s in (second + 0.5 for second in range(40)):
        said = {
            verdict
            for (start_s, end_s), verdict in (*found, *((each, "dismissed") for each in marked))
            if start_s < time_s < end_s
        }
        expected = {"call"} if "confirmed" in said else {"normal"} if said == {"dismissed"} else set()
        assert {each.label for each in spans if each.start_s < time_s < each.end_s} == expected


def test_a_view_that_a_bundle_has_no_use_for_is_passed_over(ball_video, ball_bundle, tmp_path):
    Bundle.open(ball_bundle).copy_to(one_view := tmp_path / "bundle")
    (one_view / MANIFEST).write_text(
        (one_view / MANIFEST).read_text().replace("size = 224", 'size = 224\nview = "dash"')
    )
    for view in ("dash", "rear"):
        (tmp_path / f"r.{view}.mp4").write_bytes(ball_video.read_bytes())
    (tmp_path / "labels.csv").write_text("recording,driver,label,start_s,end_s\nr,d,red_ball,4,8")
    done = run("compare", ball_bundle, one_view, tmp_path)
    assert (done.returncode, done.stdout.splitlines()[1].split()) == (0, ["Recall", "1.000", "1.000"])
