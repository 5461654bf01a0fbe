"""Writes a live camera's packets, as they came, to short files that each begin with a key frame."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

import av
import structlog

from cabinscope_ingest.decoding import Packet
from cabinscope_ingest.video import Video

SUFFIX = ".nut"
"""The one container that takes any codec, whether its parameters came in the stream or beside it."""
SHORTEST_S = 2
MAX_BYTES = 64 << 20
"""Of a stream with no key frames, no more than this is held."""

log = structlog.get_logger()


class Piece(NamedTuple):
    """Its place on the trip's time line is in its name."""

    start_s: float
    end_s: float
    view: str
    path: Path

    @classmethod
    def of(cls, path: Path) -> Self:
        view, start_ms, end_ms = path.stem.split(".")
        return cls(int(start_ms) / 1000, int(end_ms) / 1000, view, path)

    def overlaps(self, start_s: float, end_s: float) -> bool:
        return self.start_s < end_s and start_s < self.end_s


class PieceWriter:
    def __init__(self, folder: Path, view: str, video: Video, shift_s: Callable[[], float]) -> None:
        """`shift_s` gives what to add to the camera's clock for the trip's."""
        self._folder, self._view, self._video, self._shift_s = folder, view, video, shift_s
        self._held: list[tuple[float, bool, bytes]] = []
        self._size, self._has_failed = 0, False

    def passing(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        for packet in packets:
            # The first packet of a connection can lack a timestamp. Its clock starts at zero.
            clock_s = float((packet.pts or 0) * packet.time_base)
            is_due = self._held and packet.is_keyframe and not 0 <= clock_s - self._held[0][0] < SHORTEST_S - 0.1
            if is_due or self._size > MAX_BYTES:
                self.flush()
            if self._held or packet.is_keyframe:
                self._held.append((clock_s, packet.is_keyframe, bytes(packet)))
                self._size += packet.size
            yield packet

    def flush(self) -> None:
        """A failure costs the evidence, and never the analysis."""
        held, self._held, self._size = self._held, [], 0
        if not held:
            return
        draft = self._folder / f"{self._view}.draft"
        try:
            self._write(held, draft)
            start_ms, end_ms = (round(1000 * (each + self._shift_s())) for each in (held[0][0], max(held)[0]))
            draft.rename(self._folder / f"{self._view}.{start_ms}.{end_ms + 1}{SUFFIX}")
        except FileNotFoundError:
            pass  # The trip has been erased.
        except (av.FFmpegError, OSError, OverflowError, ValueError) as error:
            with suppress(OSError):
                draft.unlink()
            if not self._has_failed:
                log.warning("live video cannot be kept", cause=str(error))
            self._has_failed = True

    def _write(self, held: list[tuple[float, bool, bytes]], path: Path) -> None:
        with path.open("wb") as file, av.open(file, "w", "nut") as container:
            stream = container.add_stream_from_template(self._video.stream, opaque=True)
            source, target = self._video.stream.codec_context, stream.codec_context
            target.width, target.height = source.width, source.height
            for index, (clock_s, is_keyframe, data) in enumerate(held):
                packet = av.Packet(data)
                packet.stream, packet.is_keyframe, packet.time_base = stream, is_keyframe, Fraction(1, 10_000)
                # RTP carries no time of decoding, and any that rise and come first will do.
                packet.pts, packet.dts = 10_000 + round(10_000 * (clock_s - held[0][0])), index
                container.mux_one(packet)
