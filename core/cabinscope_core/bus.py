"""The work queues between services, on Redis Streams.

Delivery is at least once. Each trip belongs to one partition, whose keys share a hash tag, so that one
script can acknowledge a message and publish its successor. Nothing here is a store: a message is deleted
when it is acknowledged, and ingest sends again whatever an empty Redis has forgotten.
"""

import threading
import time
import uuid
import zlib
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from cabinscope_core.redis_client import connect
from cabinscope_core.settings import Settings

PARTITIONS = 8
MAX_SCORES = 4096
"""Scores and fused windows, together, that may wait in one partition."""
CLAIM_MS = 4000
WAIT_FOR_ROOM_S = 0.05
GROUP = "workers"

# KEYS: the trip's claim, the target, then the scores and fused streams. ARGV: token, their limits, head, arrays.
_OFFER = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return -1 end
local sent = redis.call('XLEN', KEYS[2]) < tonumber(ARGV[2])
  and redis.call('XLEN', KEYS[3]) + redis.call('XLEN', KEYS[4]) < tonumber(ARGV[3])
  and type(redis.pcall('XADD', KEYS[2], '*', 'head', ARGV[4], 'arrays', ARGV[5])) == 'string'
return sent and 1 or 0
"""

# KEYS: a claim. ARGV: token, then a command and its arguments after the key.
_IF_HELD = """
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call(ARGV[2], KEYS[1], unpack(ARGV, 3)) end
"""

# KEYS: the streams of one partition. ARGV: the group, then trip ids.
# A worker that has one of these messages in hand finds it acknowledged, and so publishes no successor.
_PURGE = """
local doomed = {}
for i = 2, #ARGV do doomed[ARGV[i]] = true end
for _, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('XRANGE', key, '-', '+')) do
    if doomed[cjson.decode(entry[2][2])[1]] then
      redis.call('XDEL', key, entry[1])
      redis.call('XACK', key, ARGV[1], entry[1])
    end
  end
end
"""


class Stream(StrEnum):
    CLIPS = "clips"
    LIVE = "live"
    SCORES = "scores"
    FUSED = "fused"


class Backlog(NamedTuple):
    messages: int
    oldest_age_s: float


class ClaimLostError(Exception):
    """Redis has forgotten the claim, and so perhaps the clips that were sent under it."""


def partition_key(partition: int, name: str) -> str:
    return f"cabinscope:{{{partition}}}:{name}"


def _partition(trip_id: str) -> int:
    return zlib.crc32(trip_id.encode()) % PARTITIONS


def trip_key(trip_id: str, name: str) -> str:
    return partition_key(_partition(trip_id), name)


def _claim_key(trip_id: str) -> str:
    return trip_key(trip_id, f"claim:{trip_id}")


class Bus:
    def __init__(self, settings: Settings) -> None:
        self.redis = connect(settings)
        self.takeover_ms = round(1000 * settings.takeover_s)
        self.max_clips = settings.queue_clips

    def claim(self, trip_id: str) -> "Claim | None":
        """The right to send a trip's clips; None if another worker has it, or has sent them all."""
        token = uuid.uuid4().hex
        won = self.redis.set(_claim_key(trip_id), token, nx=True, px=CLAIM_MS)
        return Claim(self, trip_id, token) if won else None

    def forget(self, trip_id: str) -> None:
        """Drop the claim on a trip that has finished."""
        self.redis.delete(_claim_key(trip_id))

    def purge(self, trip_ids: Collection[str]) -> None:
        """Stop these trips' senders, and drop whatever they have sent."""
        for trip_id in trip_ids:
            self.forget(trip_id)
        for partition in {_partition(trip_id) for trip_id in trip_ids}:
            self.redis.register_script(_PURGE)(
                [partition_key(partition, stream) for stream in Stream], [GROUP, *trip_ids]
            )

    def backlog(self, stream: Stream) -> Backlog:
        keys = [partition_key(partition, stream) for partition in range(PARTITIONS)]
        heads = [entry for key in keys for entry, _ in self.redis.xrange(key, count=1)]
        ages = [time.time() - int(entry.split(b"-")[0]) / 1000 for entry in heads]
        return Backlog(sum(self.redis.xlen(key) for key in keys), max([0.0, *ages]))


class Claim:
    """One worker's hold on a trip. It lapses unless it is renewed, so a dead worker frees its trip."""

    def __init__(self, bus: Bus, trip_id: str, token: str) -> None:
        self._trip_id, self._token, self._max_clips = trip_id, token, bus.max_clips
        self._offer, self._if_held = bus.redis.register_script(_OFFER), bus.redis.register_script(_IF_HELD)

    def offer(self, stream: Stream, encoded: tuple[str, bytes]) -> bool:
        """Publish a message, unless the partition or Redis is full."""
        streams = [trip_key(self._trip_id, name) for name in (stream, Stream.SCORES, Stream.FUSED)]
        head, arrays = encoded
        outcome: int = self._offer(
            [_claim_key(self._trip_id), *streams],
            [
                self._token,
                MAX_SCORES if stream is Stream.FUSED else self._max_clips,
                MAX_SCORES,
                head,
                memoryview(arrays),
            ],
        )
        if outcome < 0:
            raise ClaimLostError
        return outcome == 1

    def send(self, stream: Stream, encoded: tuple[str, bytes], stopping: threading.Event) -> bool:
        """Publish a message once there is room, unless `stopping` is set first."""
        while not self.offer(stream, encoded):
            if stopping.wait(WAIT_FOR_ROOM_S):
                return False
        return True

    def renew(self) -> None:
        self._run("PEXPIRE", CLAIM_MS)

    def keep(self) -> None:
        """Record that everything is sent. The record lasts exactly as long as Redis has the messages."""
        self._run("PERSIST")

    def release(self) -> None:
        self._run("DEL")

    def _run(self, *command: str | int) -> None:
        self._if_held([_claim_key(self._trip_id)], [self._token, *command])
