import json

import pytest

from cabinscope import NotFoundError, SegmentFilter, View
from cabinscope_core.bus import Bus, Stream
from cabinscope_core.database import Database, erasures, trips
from cabinscope_ingest.erasing import Eraser
from tests.support import stored, videos
from tests.support.commands import refusal, run
from tests.support.traces import traces
from tests.support.waiting import eventually


def test_a_driver_goes_without_a_trace_even_in_mid_trip_and_nobody_else_is_touched(
    cluster, client, ball_video, tmp_path
):
    home, driver = cluster.settings.home, "driver-to-forget"
    long = videos.write(tmp_path / "long.mp4", 600, 2, videos.ball_scene((2, 6), fps=2))
    other = client.upload(ball_video, driver_id="stays", vehicle_id="shared")
    done = client.upload(
        ball_video, driver_id=driver, vehicle_id="shared", speeds=[(0, 50)], request_id="request-to-forget"
    )
    expected = client.wait(other.trip_id)
    client.wait(done.trip_id)
    client.add_segment(done.trip_id, "label_to_forget", 0, 2)
    busy = client.upload(long, driver_id=driver)
    eventually(lambda: client.result(busy.trip_id, so_far=True).segments)
    needles = ("to-forget", "to_forget", done.trip_id, busy.trip_id)
    assert traces(home, *needles)
    erased = run("erase", "--driver", driver, "--yes", "--json", env={"CABINSCOPE_HOME": str(home)})
    receipt = json.loads(erased.stdout)
    assert (set(receipt["trip_ids"]), receipt["segments"]) == ({done.trip_id, busy.trip_id}, 3)
    assert [Bus(cluster.settings).backlog(stream).messages for stream in Stream] == [0] * 4
    assert not traces(home, *needles)
    assert client.submit(ball_video) == client.result(other.trip_id) == expected
    assert not traces(home, *needles)
    assert not list(client.segments(SegmentFilter(driver_id=driver)))
    with pytest.raises(NotFoundError):
        client.trip(busy.trip_id)
    assert client.erase(driver_id=driver).trip_ids == ()


def test_a_cluster_that_is_down_can_be_erased_from_but_never_without_a_yes(settings, ball_video):
    gone, kept, foreign = (
        stored.trip(settings, [View(ball_video)], [("call", 1, 2)], vehicle_id=vehicle, tenant=tenant)
        for vehicle, tenant in (("van", "default"), ("van-2", "default"), ("van", "other"))
    )
    (log := settings.home / "logs" / "ingest.log").parent.mkdir()
    log.write_text(f"one {gone.trip_id}\ntwo {kept.trip_id}\n")
    assert "--yes" in refusal("erase", "--vehicle", "van", env=settings.to_environment())
    assert "one of" in refusal("erase", "--yes", env=settings.to_environment())
    assert "1 trip, with 1 segment" in run("erase", "--vehicle", "van", "--yes", env=settings.to_environment()).stdout
    assert not traces(settings.home, gone.trip_id)
    assert log.read_text().split() == ["(erased)", "two", kept.trip_id]
    assert {each.name for each in (settings.home / "videos").iterdir()} == {kept.trip_id, foreign.trip_id}


def test_an_erasure_that_a_crash_cut_short_is_finished(settings, ball_video):
    trip, database = stored.trip(settings, [View(ball_video)]), Database(settings)
    with database.writing() as db:
        erasures.remove_trips(db, [trip.trip_id])
        erasures.begin(db, erasures.NOT_COMPACTED)
    Eraser(settings, database, None).finish()
    assert not traces(settings.home, trip.trip_id)
    with database.reading() as db:
        assert (erasures.unfinished(db), trips.reached(db, trip.trip_id)) == ([], None)
