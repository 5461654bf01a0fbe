from datetime import timedelta
from itertools import islice

import pytest

from cabinscope import Client, InputError, NotFoundError, SegmentFilter
from tests.support import videos


@pytest.fixture(scope="module")
def trip(cluster, tmp_path_factory):
    """A finished trip with three segments."""
    draw = videos.ball_scene((2, 5), (9, 12), (16, 19))
    path = videos.write(tmp_path_factory.mktemp("videos") / "three.mp4", 22, draw=draw)
    with Client(*cluster.addresses) as client:
        trip_id = client.upload(path, vehicle_id="van ' OR 1=1", driver_id="Zoë").trip_id
        client.wait(trip_id)
        return client.trip(trip_id)


def test_a_finished_trip_reports_its_status(trip):
    assert (trip.status, trip.duration_s, trip.processed_s, trip.views) == ("complete", 22, 22, ("cabin",))


@pytest.mark.parametrize("page_size", [1, 2, 3, 100])
def test_paging_gives_each_segment_once(client, trip, page_size):
    listed = client.segments(SegmentFilter(trip.trip_id), page_size=page_size)
    assert [each.segment.start_s for each in listed] == [2, 9, 16]


def test_each_filter_narrows_the_list(client, trip):
    def count(**wanted):
        return len(list(client.segments(SegmentFilter(**{"driver_id": "Zoë", **wanted}))))

    second = timedelta(seconds=1)
    assert count(vehicle_id="van ' OR 1=1", track="starter", labels=("Red Ball", "other")) == 3
    assert count(since=trip.created_at - second, until=trip.created_at + second) == 3
    for wanted in ({"driver_id": "Zo%"}, {"vehicle_id": "van"}, {"track": "other"}, {"labels": ("other",)}):
        assert count(**wanted) == 0
    assert count(since=trip.created_at + second) == count(until=trip.created_at - second) == 0


def test_a_watcher_sees_a_segment_start_and_end(client, ball_video):
    events = client.watch(SegmentFilter(driver_id="watched"))
    result = client.submit(ball_video, driver_id="watched")
    started, ended = islice(events, 2)
    assert (started.kind, ended.kind, started.segment_id) == ("started", "ended", ended.segment_id)
    assert (ended.segment,) == result.segments


def test_a_watcher_resumes_after_its_cursor(client, trip):
    wanted = SegmentFilter(trip.trip_id)
    events = list(islice(client.watch(wanted, from_start=True), 6))
    assert list(islice(client.watch(wanted, cursor=events[1].cursor), 4)) == events[2:]


@pytest.mark.parametrize("cursor", ["nonsense", "-1", "999999999"])
def test_a_cursor_from_elsewhere_is_refused(client, cursor):
    with pytest.raises(InputError, match="did not come from this cluster"):
        client.watch(cursor=cursor)


def test_an_unknown_trip_is_not_found(client):
    with pytest.raises(NotFoundError):
        client.result("nothing")
