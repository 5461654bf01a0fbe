from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from cabinscope import InputError, NotFoundError, SegmentFilter, View
from tests.support import stored


@pytest.fixture
def found(cluster, client, ball_video):
    trip = stored.trip(cluster.settings, [View(ball_video)], [("red_ball", 4, 8)], duration_s=12)
    return next(client.segments(SegmentFilter(trip.trip_id)))


def test_a_correction_shows_everywhere_with_who_and_when_and_can_be_undone(client, found):
    wanted = SegmentFilter(found.trip_id)
    client.review(found.segment_id, "confirmed", label="Phone Call", reviewer="night shift")
    changed = client.review(found.segment_id, "confirmed", start_s=0, reviewer="day shift")
    review = changed.segment.review
    assert (changed.segment.span, review.original, review.reviewer) == (
        ("phone_call", 0, 8),
        ("red_ball", 4, 8),
        "day shift",
    )
    assert datetime.now(UTC) - review.reviewed_at < timedelta(seconds=30)
    assert list(client.segments(SegmentFilter(found.trip_id, labels=("phone_call",), verdicts=("confirmed",)))) == [
        changed
    ]
    assert client.result(found.trip_id).segments == (changed.segment,)
    assert not list(client.trips(SegmentFilter(found.trip_id, verdicts=("unreviewed",))))
    assert client.review(found.segment_id, "unreviewed") == found
    told = [(each.kind, each.segment.label) for each in islice(client.watch(wanted, from_start=True, reviews=True), 5)]
    assert told[1:] == [
        ("ended", "red_ball"),
        ("reviewed", "phone_call"),
        ("reviewed", "phone_call"),
        ("reviewed", "red_ball"),
    ]


def test_a_missed_segment_is_added_once_and_announced_like_any_other(client, found):
    events = client.watch(SegmentFilter(found.trip_id))
    client.review(found.segment_id, "dismissed")
    added, again = (client.add_segment(found.trip_id, "smoking", 9, 11) for _ in range(2))
    assert (added.segment_id, added.segment.verdict, added.segment.review.original) == (
        again.segment_id,
        "confirmed",
        None,
    )
    assert [(each.kind, each.segment_id) for each in islice(events, 2)] == [
        ("started", added.segment_id),
        ("ended", added.segment_id),
    ]
    assert [each.verdict for each in client.result(found.trip_id).segments] == ["dismissed", "confirmed"]


@pytest.mark.parametrize(
    ("verdict", "correction", "cause"),
    [
        ("confirmed", {"end_s": 13}, "not inside"),
        ("confirmed", {"start_s": 9}, "after the start"),
        ("confirmed", {"label": "Normal"}, "not an activity"),
        ("confirmed", {"label": "!"}, "letters or digits"),
        ("dismissed", {"label": "eating"}, "only as it is confirmed"),
        ("maybe", {}, "one of unreviewed"),
    ],
)
def test_a_bad_verdict_changes_nothing(client, found, verdict, correction, cause):
    with pytest.raises(InputError, match=cause):
        client.review(found.segment_id, verdict, **correction)
    assert list(client.segments(SegmentFilter(found.trip_id))) == [found]


@pytest.mark.parametrize("ending", ["1", "", "x", "9" * 30])
def test_an_unknown_segment_is_not_found(client, found, ending):
    with pytest.raises(NotFoundError):
        client.review(found.segment_id[:-1] + ending, "confirmed")


def test_trips_are_listed_newest_first_each_once(cluster, client, ball_video):
    made = [stored.trip(cluster.settings, [View(ball_video)], vehicle_id="listed") for _ in range(5)]
    assert list(client.trips(SegmentFilter(vehicle_id="listed"), page_size=2)) == made[::-1]
    assert (
        list(client.trips(SegmentFilter(vehicle_id="listed", after=made[3].created_at - timedelta(microseconds=2))))
        == made[:2:-1]
    )
