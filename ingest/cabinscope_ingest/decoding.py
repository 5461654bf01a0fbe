"""Packets to frames, in order of display. A damaged picture is never passed on.

Decoding costs as much as the starter model, and most frames are never looked at. So where packets carry their
own times, a frame is decoded only when it is asked for, together with the frames that it is predicted from.
"""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType, VideoFrame

from cabinscope_core.results import Reason
from cabinscope_ingest.timeline import MAX_FRAME_S, Frame

MAX_REORDER = 16
"""No codec shows a frame more packets than this away from where it stores it."""
COSTLY_PIXELS = 500_000
"""Smaller pictures decode so fast that a key frame never stands in for them."""

Packet: TypeAlias = "av.Packet[av.VideoStream]"
Timed = tuple[float | None, Frame]
"""A frame, and its time on the camera's clock if it has one."""


class Decoder:
    def __init__(self, codec: VideoCodecContext) -> None:
        self.codec = codec
        self._is_damaged = False

    def decode(self, packet: "Packet | None") -> list[tuple[VideoFrame, VideoFrame | Reason]] | None:
        """Each frame that comes out, with what it shows; None if the packet is unreadable.

        Damage spreads until the next key frame.
        """
        try:
            frames = self.codec.decode(packet)
        except av.FFmpegError:
            self._is_damaged = True
            return None
        judged: list[tuple[VideoFrame, VideoFrame | Reason]] = []
        for frame in frames:
            self._is_damaged = frame.is_corrupt or (self._is_damaged and not frame.key_frame)
            judged.append((frame, Reason.DAMAGED if self._is_damaged else frame))
        return judged


def decode_all(packets: Iterator[Packet], decoder: Decoder, *, by_dts: bool) -> Iterator[Timed]:
    """`by_dts` is for containers that number packets in the order of storage, and know no time of display."""
    time_base = None

    def clock_s(stamp: int | None) -> float | None:
        return float(stamp * time_base) if stamp is not None and time_base else None

    for packet in chain(packets, [None]):  # None drains the decoder.
        time_base = time_base if packet is None else packet.time_base
        if (frames := decoder.decode(packet)) is None and packet is not None:
            yield clock_s(packet.dts), partial(_itself, Reason.DAMAGED)
        for frame, content in frames or ():
            yield clock_s(frame.dts if by_dts else frame.pts), partial(_itself, content)


def _itself(content: VideoFrame | Reason, _key_frame_within_s: float) -> VideoFrame | Reason:
    return content


class _Place(NamedTuple):
    """Sorts frames in order of display. `epoch` counts the times that the camera's clock has gone back."""

    epoch: int
    clock_s: float

    def is_near(self, other: "_Place") -> bool:
        return self.epoch == other.epoch and abs(self.clock_s - other.clock_s) < 0.025


class OnDemand:
    """Iterates over frames that are not decoded yet. They must be asked for in order."""

    def __init__(self, packets: Iterator[Packet], decoder: Decoder) -> None:
        self._packets, self._decoder = packets, decoder
        self._newest = self._shown = _Place(0, -math.inf)
        self._unshown: list[_Place] = []
        self._undecoded: deque[tuple[_Place, Packet]] = deque()
        self._decoded: deque[tuple[_Place, VideoFrame | Reason]] = deque()
        self._whole_key_frames = 0
        self._key_places: deque[_Place] = deque(maxlen=4 * MAX_REORDER)
        self._last_key_frame: tuple[_Place, VideoFrame | Reason] | None = None
        decoder.codec.copy_opaque = True  # So each frame carries its packet's place.

    def __iter__(self) -> Iterator[Timed]:
        codec = self._decoder.codec
        while True:
            while len(self._unshown) <= 2 * codec.reorder_depth and self._read():
                pass
            if not self._unshown:
                return
            self._shown = place = heapq.heappop(self._unshown)
            yield place.clock_s, partial(self._frame_or_key_frame, place)

    def pass_over(self) -> None:
        """None of the frames so far will be asked for."""
        self._jump_to_key_frame(self._shown)

    def _read(self) -> bool:
        if (packet := next(self._packets, None)) is None:
            return False
        place = self._newest
        if packet.pts is not None:
            clock_s = float(packet.pts * packet.time_base)
            went_back = clock_s < place.clock_s - (0 if packet.is_keyframe else MAX_REORDER * MAX_FRAME_S)
            place = _Place(place.epoch + went_back, clock_s)
            self._newest = max(self._newest, place)
            if not packet.is_discard:
                heapq.heappush(self._unshown, place)
                if packet.is_keyframe:
                    self._key_places.append(place)
        packet.opaque = place
        self._undecoded.append((place, packet))
        return True

    def _frame_or_key_frame(self, wanted: _Place, key_frame_within_s: float) -> VideoFrame | Reason:
        """A key frame needs no other frame decoded. What it gives does not depend on what was asked for before."""
        codec, earliest = self._decoder.codec, _Place(wanted.epoch, wanted.clock_s - key_frame_within_s - 1e-6)
        if key_frame_within_s and codec.width * codec.height >= COSTLY_PIXELS:
            key = next((place for place in reversed(self._key_places) if earliest <= place <= wanted), None)
            if key is not None and (not self._decoded or self._decoded[-1][0] < key):
                self._frame(key)
            if self._last_key_frame and self._last_key_frame[0] == key:
                return self._last_key_frame[1]
        return self._frame(wanted)

    def _frame(self, wanted: _Place) -> VideoFrame | Reason:
        # With gradual refresh, only the first of the packets that are marked as key frames is a whole picture.
        if self._whole_key_frames > 1:
            self._jump_to_key_frame(wanted)
        for _ in range(len(self._undecoded) + MAX_REORDER):
            if (self._decoded and self._decoded[-1][0] >= wanted) or not self._decode_next(wanted):
                break
        while len(self._decoded) > 1 and self._decoded[1][0] <= wanted:
            self._decoded.popleft()
        # The second field of an interlaced frame is a packet with no frame of its own, so a neighbour will do.
        near = [each for place, each in self._decoded if place.is_near(wanted)]
        return near[0] if near else Reason.DAMAGED

    def _jump_to_key_frame(self, wanted: _Place) -> None:
        if keys := [place for place, packet in self._undecoded if packet.is_keyframe and place <= wanted]:
            self._undecoded = deque(each for each in self._undecoded if each[0] >= keys[-1])
            self._decoder.codec.flush_buffers()

    def _decode_next(self, wanted: _Place) -> bool:
        """Returns whether there is more to decode."""
        codec, packet = self._decoder.codec, None
        if self._undecoded or self._read():
            place, packet = self._undecoded.popleft()
            # In H.265 a frame that says that nothing depends on it speaks only for its own layer.
            codec.skip_frame = "NONREF" if place < wanted and codec.name == "h264" else "DEFAULT"
        for frame, content in self._decoder.decode(packet) or ():
            is_whole = frame.key_frame and frame.pict_type == PictureType.I
            self._whole_key_frames += is_whole
            if isinstance(shown := frame.opaque, _Place):
                if is_whole:
                    self._last_key_frame = shown, content
                if shown <= wanted:
                    self._decoded.clear()
                self._decoded.append((shown, content))
        return packet is not None
