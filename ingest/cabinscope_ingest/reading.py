"""Reads an open video as shots."""

from collections.abc import Iterator
from contextlib import suppress

import av

from cabinscope_core.errors import InputError
from cabinscope_ingest.decoding import Decoder, OnDemand, Packet, decode_all
from cabinscope_ingest.timeline import Shot, Timeline
from cabinscope_ingest.video import Video, check_duration


def shots(video: Video) -> Iterator[Shot]:
    is_avi = video.container.format.name == "avi"
    timeline = Timeline(_frame_s(video), None if video.is_bare or is_avi else video.start_s)
    packets, decoder = _packets(video), Decoder(video.stream.codec_context)
    frames = OnDemand(packets, decoder) if video.has_timed_packets else decode_all(packets, decoder, by_dts=is_avi)
    for clock_s, frame in frames:
        if frame is None:
            timeline.note_damage()
            continue
        for shot in timeline.add(frame, None if video.is_bare else clock_s):
            check_duration(video.name, shot.end_s)
            yield shot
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


def _packets(video: Video) -> Iterator[Packet]:
    with suppress(av.FFmpegError):  # The time line reports what is missing.
        yield from (packet for packet in video.container.demux(video.stream) if packet.size)
