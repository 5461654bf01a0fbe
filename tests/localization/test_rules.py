"""Filters on duration, confidence and speed."""

import json
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cabinscope
from cabinscope import Camera, InputError, Segment, SegmentFilter
from cabinscope_core.database import Database, events
from cabinscope_core.settings import Settings
from tests.support import stored, videos
from tests.support.commands import run


def test_a_call_in_a_parked_van_alerts_nobody_and_one_at_an_unknown_speed_does(cluster, client, ball_bundle, tmp_path):
    video = videos.write(tmp_path / "a.mp4", 28, draw=videos.ball_scene((2, 5), (9, 13), (22, 25)))
    (speeds := tmp_path / "speed.csv").write_text("Time;Speed (mph)\n0;0\n7;0\n8;50\n14;50")
    moving = SegmentFilter(vehicle_id="parks", min_speed_kmh=10)
    alerts, result = client.watch(moving), client.submit(video, vehicle_id="parks", speeds=speeds)
    assert [each.top_speed_kmh for each in result.segments] == [0, 80.5, None]
    assert result == cabinscope.analyze(video, bundle=ball_bundle, speeds=speeds)
    assert [each.segment.start_s for each in islice(alerts, 4)] == [9, 9, 22, 22]
    _, late = client.segments(moving)
    client.add_speeds(late.trip_id, [(20, 0), (26, 0)])

    def listed(*options):
        lines = run(
            "segments", "--vehicle", "parks", "--json", *options, env={"CABINSCOPE_HOME": str(cluster.settings.home)}
        ).stdout
        return [json.loads(line)["start_s"] for line in lines.splitlines()]

    assert listed("--min-speed", 10) == listed("--min-duration", 4) == [9]


def test_a_threshold_that_nothing_could_pass_is_refused(client):
    with pytest.raises(InputError, match="from 0 to 1, not 80"):
        client.watch(SegmentFilter(min_confidence=80))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Settings(home=tmp_path_factory.mktemp("home"))


STATES = st.tuples(st.sampled_from([1, 5]), st.sampled_from([0.2, 0.9]), st.sampled_from([None, 0, 50]))


@settings(max_examples=20)
@given(st.lists(st.tuples(STATES, STATES, st.sampled_from(["ended", "withdrawn"])), min_size=1, max_size=8))
def test_a_filtered_watcher_is_left_with_just_the_segments_that_pass_and_none_open(home, stories):
    def passes(length_s, confidence, speed):
        return length_s >= 3 and confidence >= 0.5 and speed != 0

    trip_id, expected = stored.trip(home, [Camera("rtsp://camera")]).trip_id, []
    with Database(home).writing() as db:
        for number, (first, last, kind) in enumerate(stories):
            for told, (length_s, confidence, speed) in (("started", first), (kind, last)):
                segment = Segment("main", "call", 0, length_s, confidence, (), "", speed)
                events.add(db, "default", [(trip_id, told, number, segment)])
            expected += ["started"] * passes(*first)
            expected += ["ended"] if kind == "ended" and passes(*last) else ["withdrawn"] * passes(*first)
        wanted = SegmentFilter(trip_id, min_duration_s=3, min_confidence=0.5, min_speed_kmh=10)
        assert [each.kind for each in events.after(db, "default", 0, wanted, limit=None)] == expected
