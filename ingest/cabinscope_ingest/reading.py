"""Reads an open video as shots."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import av

from cabinscope_core.errors import InputError
from cabinscope_ingest.decoding import Decoder, OnDemand, Packet, decode_all
from cabinscope_ingest.timeline import Shot, Timeline
from cabinscope_ingest.video import Video


def shots(
    video: Video, packets: Iterator[Packet] | None = None, clock: Callable[[float | None], float] | None = None
) -> Iterator[Shot]:
    """Times count from the video's start, unless a `clock` maps its timestamps to others."""
    is_avi = video.container.format.name == "avi"
    timeline = Timeline(_frame_s(video), 0 if clock else None if video.is_bare or is_avi else video.start_s)
    packets, decoder = packets or packets_of(video), Decoder(video.stream.codec_context)
    frames = OnDemand(packets, decoder) if video.has_timed_packets else decode_all(packets, decoder, by_dts=is_avi)
    for clock_s, frame in frames:
        if frame is None:
            timeline.note_damage()
        else:
            yield from timeline.add(frame, clock(clock_s) if clock else None if video.is_bare else clock_s)
    if not timeline.has_frames:
        raise InputError(f"{video.name}: no frame of the video can be decoded")
    yield from timeline.finish(video.claimed_s)


def _frame_s(video: Video) -> float:
    # For a bare stream FFmpeg makes up 25 fps, unless the codec's own header has a rate.
    rate = video.stream.codec_context.framerate if video.is_bare else video.stream.guessed_rate
    if video.is_bare and not rate:
        raise InputError(
            f"{video.name}: the stream has no timestamps or frame rate; "
            "give it one, as in: ffmpeg -r FPS -i FILE -c copy OUT.mp4"
        )
    return float(1 / (rate or 30))


def packets_of(video: Video) -> Iterator[Packet]:
    with suppress(av.FFmpegError):  # The time line reports what is missing.
        yield from (packet for packet in video.container.demux(video.stream) if packet.size)
