"""The work queues between services, on Redis Streams.

Delivery is at least once. Each trip belongs to one partition, whose keys share a hash tag, so that one
script can acknowledge a message and publish its successor. Nothing here is a store: a message is deleted
when it is acknowledged, and ingest sends again whatever an empty Redis has forgotten.
"""

import threading
import time
import uuid
import zlib
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import redis

from cabinscope_core.codec import Body, Message, decode, encode
from cabinscope_core.redis_client import connect
from cabinscope_core.settings import Settings

PARTITIONS = 8
MAX_SCORES = 4096
"""Scores and fused windows, together, that may wait in one partition."""
CLAIM_MS = 4000
BLOCK_MS = 500
WAIT_FOR_ROOM_S = 0.05
GROUP = "workers"

_Entries = list[tuple[bytes, dict[bytes, bytes]]]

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

# KEYS: source, target. ARGV: the group, then id, head and arrays of each message.
# Deleting comes first because a full Redis lets a script write only once it has begun to.
# XACK gives 0 when a worker that took the message over has finished it, and then nothing is published twice.
_FORWARD = """
for i = 2, #ARGV, 3 do
  redis.call('XDEL', KEYS[1], ARGV[i])
  if redis.call('XACK', KEYS[1], ARGV[1], ARGV[i]) == 1 and ARGV[i + 1] ~= '' then
    redis.call('XADD', KEYS[2], '*', 'head', ARGV[i + 1], 'arrays', ARGV[i + 2])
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


def _key(partition: int, name: str) -> str:
    return f"cabinscope:{{{partition}}}:{name}"


def trip_key(trip_id: str, name: str) -> str:
    return _key(zlib.crc32(trip_id.encode()) % PARTITIONS, name)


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

    def backlog(self, stream: Stream) -> Backlog:
        keys = [_key(partition, stream) for partition in range(PARTITIONS)]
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


class Reader:
    """One worker's place in one partition of a stream."""

    def __init__(self, bus: Bus, stream: Stream, partition: int, worker: str) -> None:
        self._redis, self._partition, self._worker = bus.redis, partition, worker
        self._key, self._takeover_ms = _key(partition, stream), bus.takeover_ms
        self._forward = bus.redis.register_script(_FORWARD)
        self._caught_up = False
        self._next_takeover = 0.0

    def rewind(self) -> None:
        """Go back to what this worker has read and not finished."""
        self._caught_up = False

    def read(self, count: int) -> dict[bytes, Message[Body]]:
        """Up to `count` messages by id, after a short wait if there are none."""
        try:
            entries = self._abandoned(count) or self._own(count)
        except redis.ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            self._create_group()
            return {}
        return {entry: decode(fields[b"head"], fields[b"arrays"]) for entry, fields in entries}

    def finish(self, successors: Mapping[bytes, Message[Body] | None], target: Stream) -> None:
        """Acknowledge each id and publish its successor, as one step."""
        arguments: list[str | bytes] = [GROUP]
        for entry, message in successors.items():
            arguments += [entry, *(encode(message) if message else ("", b""))]
        self._forward([self._key, _key(self._partition, target)], arguments)

    def _own(self, count: int) -> _Entries:
        position = ">" if self._caught_up else "0"
        reply = self._redis.xreadgroup(GROUP, self._worker, {self._key: position}, count, BLOCK_MS)
        entries: _Entries = reply[0][1] if reply else []
        self._caught_up = self._caught_up or not entries
        return entries

    def _abandoned(self, count: int) -> _Entries:
        if time.monotonic() < self._next_takeover:
            return []
        entries: _Entries = self._redis.xautoclaim(self._key, GROUP, self._worker, self._takeover_ms, count=count)[1]
        if not entries:
            self._next_takeover = time.monotonic() + 2
        return entries

    def _create_group(self) -> None:
        try:
            self._redis.xgroup_create(self._key, GROUP, id="0", mkstream=True)
        except redis.ResponseError as error:
            if not str(error).startswith("BUSYGROUP"):
                raise
