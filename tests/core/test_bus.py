import zlib
from itertools import groupby

import numpy as np
import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.bus import PARTITIONS, ClaimLostError, Stream
from cabinscope_core.bus_reader import Reader
from cabinscope_core.codec import Message, decode, encode
from cabinscope_core.results import Reason
from cabinscope_core.windows import Clip, Scores, Source
from tests.support.waiting import eventually

TRIP = "trip"
FRAMES = np.random.default_rng(0).integers(0, 255, (2, 64, 64, 3), np.uint8)


def clip(index=0):
    return encode(Message(TRIP, "b", 1.5, Clip("main", index, {Source("f", "dash"): FRAMES}, reason=Reason.COVERED)))


def scores():
    return Message(TRIP, "b", 1.5, Scores("main", 0, {}))


def reader(bus, worker="one"):
    return Reader(bus, Stream.CLIPS, zlib.crc32(TRIP.encode()) % PARTITIONS, worker)


def take(source):
    return eventually(lambda: source.read(100))


def test_a_clip_arrives_as_it_was_sent(bus):
    bus.claim(TRIP).offer(Stream.CLIPS, clip(7))
    (message,) = take(reader(bus)).values()
    assert (message.trip_id, message.captured_at, message.body.index) == (TRIP, 1.5, 7)
    assert message.body.reason is Reason.COVERED
    np.testing.assert_array_equal(message.body.frames[Source("f", "dash")], FRAMES)


def test_a_full_partition_makes_the_sender_wait_and_loses_nothing(bus):
    claim, source = bus.claim(TRIP), reader(bus)
    assert [claim.offer(Stream.CLIPS, clip(i)) for i in range(bus.max_clips + 1)] == [True] * bus.max_clips + [False]
    assert bus.backlog(Stream.CLIPS).messages == bus.max_clips
    source.finish(dict.fromkeys(take(source)), Stream.SCORES)
    assert claim.offer(Stream.CLIPS, clip())


def test_a_restarted_worker_gets_back_what_it_had_in_hand(bus):
    bus.claim(TRIP).offer(Stream.CLIPS, clip())
    assert take(reader(bus)).keys() == take(reader(bus)).keys()


def test_a_message_that_two_workers_finish_is_passed_on_once(bus):
    bus.claim(TRIP).offer(Stream.CLIPS, clip())
    bus.takeover_ms = 0
    slow, other = reader(bus, "slow"), reader(bus, "other")
    (entry,) = take(slow)
    assert list(take(other)) == [entry]
    for each in (other, slow):
        each.finish({entry: scores()}, Stream.SCORES)
    assert (bus.backlog(Stream.CLIPS).messages, bus.backlog(Stream.SCORES).messages) == (0, 1)


def test_a_full_redis_still_drains(bus):
    claim, source = bus.claim(TRIP), reader(bus)
    claim.offer(Stream.CLIPS, clip())
    source.read(1)
    bus.redis.config_set("maxmemory", 1)
    assert not claim.offer(Stream.CLIPS, clip())
    source.finish(dict.fromkeys(take(source), scores()), Stream.SCORES)
    assert (bus.backlog(Stream.CLIPS).messages, bus.backlog(Stream.SCORES).messages) == (0, 1)


def test_an_emptied_redis_frees_the_trip_and_stops_its_sender(bus):
    claim = bus.claim(TRIP)
    claim.keep()
    assert bus.claim(TRIP) is None
    bus.redis.flushall()
    assert bus.claim(TRIP) is not None
    with pytest.raises(ClaimLostError):
        claim.offer(Stream.CLIPS, clip())


def test_redis_wants_the_password(bus, settings):
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=settings.redis_port, retry=None).ping()


@given(st.lists(st.integers(0, 2), min_size=1, max_size=16))
def test_a_frame_that_repeats_crosses_the_bus_once(shades):
    frames = np.array(shades, np.uint8)[:, None, None, None] * np.ones((32, 32, 3), np.uint8)
    head, arrays = encode(Message("trip", "bundle", 0, Clip("main", 0, {Source("picture", "cabin"): frames})))
    (back,) = decode(head.encode(), arrays).body.frames.items()
    assert back[0] == Source("picture", "cabin")
    np.testing.assert_array_equal(back[1], frames)
    assert len(arrays) // frames[0].nbytes == len(list(groupby(shades)))
