"""Decodes an open video into shots. A damaged picture is never passed on."""

from collections.abc import Iterator
from contextlib import suppress

import av
from av.packet import Packet
from av.video.frame import VideoFrame

from cabinscope_core.errors import InputError
from cabinscope_ingest.timeline import Shot, Timeline
from cabinscope_ingest.video import BARE_STREAMS, Video, check_duration


def shots(video: Video) -> Iterator[Shot]:
    bare = video.container.format.name in BARE_STREAMS.split(",")
    timeline = Timeline(_frame_s(video, bare), None if bare else video.start_s)
    for frame in _sound_frames(video):
        if frame is None:
            timeline.note_damage()
            continue
        for shot in timeline.add(frame, None if bare else frame.time):
            check_duration(video.name, shot.end_s)
            yield shot
    if not timeline.has_frames:
        raise InputError(f"{video.name}: no frame of the video can be decoded")
    yield from timeline.finish(video.claimed_s)


def _frame_s(video: Video, bare: bool) -> float:
    # For a bare stream FFmpeg makes up 25 fps, unless the codec's own header has a rate.
    rate = video.stream.codec_context.framerate if bare else video.stream.guessed_rate
    if bare and not rate:
        raise InputError(
            f"{video.name}: the stream has no timestamps or frame rate; "
            "give it one, as in: ffmpeg -r FPS -i FILE -c copy OUT.mp4"
        )
    return float(1 / (rate or 30))


def _sound_frames(video: Video) -> Iterator[VideoFrame | None]:
    """Frames in order of display, with None in place of damage, which spreads until the next key frame."""
    damaged = False
    for packet in _packets(video):
        try:
            frames = video.stream.decode(packet)
        except av.FFmpegError:
            damaged = True
            yield None
            continue
        for frame in frames:
            damaged = frame.is_corrupt or (damaged and not frame.key_frame)
            yield None if damaged else frame


def _packets(video: Video) -> Iterator["Packet[av.VideoStream] | None"]:
    """Every packet that can be read, then None to drain the decoder."""
    with suppress(av.FFmpegError):  # The time line reports what is missing.
        yield from (packet for packet in video.container.demux(video.stream) if packet.size)
    yield None
