"""The consuming end of the bus."""

import time
from collections.abc import Mapping

import redis

from cabinscope_core.bus import GROUP, Bus, Stream, partition_key
from cabinscope_core.codec import Body, Message, decode, encode

BLOCK_MS = 500

_Entries = list[tuple[bytes, dict[bytes, bytes]]]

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


class Reader:
    """One worker's place in one partition of a stream."""

    def __init__(self, bus: Bus, stream: Stream, partition: int, worker: str) -> None:
        self._redis, self._partition, self._worker = bus.redis, partition, worker
        self._key, self._takeover_ms = partition_key(partition, stream), bus.takeover_ms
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
        self._forward([self._key, partition_key(self._partition, target)], arguments)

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
