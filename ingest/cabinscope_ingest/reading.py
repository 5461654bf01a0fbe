"""Reads an open video as shots."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

import av

from cabinscope_core.errors import InputError
from cabinscope_ingest.decoding import MAX_REORDER, Decoder, OnDemand, Packet, decode_all
from cabinscope_ingest.timeline import Shot, Timeline
from cabinscope_ingest.video import Video

LEAP_S = 5
RUN_UP_S = 1.5
"""How long before the first frame that is wanted every frame has to be there."""


def shots(
    video: Video,
    packets: Iterator[Packet] | None = None,
    clock: Callable[[float | None], float] | None = None,
    from_s: float = 0,
) -> Iterator[Shot]:
    """Times count from the video's start, unless a `clock` maps its timestamps to others.

    Shots that end before `from_s` are passed over as cheaply as the format allows, and mean nothing.
    """
    is_avi = video.container.format.name == "avi"
    timeline = Timeline(_frame_s(video), 0 if clock else None if video.is_bare or is_avi else video.start_s)
    packets, decoder = packets or packets_of(video, from_s - RUN_UP_S), Decoder(video.stream.codec_context)
    frames = OnDemand(packets, decoder) if video.has_timed_packets else decode_all(packets, decoder, by_dts=is_avi)
    passed_s, pixel_aspect = 0.0, video.pixel_aspect
    for clock_s, frame in frames:
        for shot in timeline.add(frame, clock(clock_s) if clock else None if video.is_bare else clock_s):
            if isinstance(frames, OnDemand) and passed_s + 1 < shot.end_s < from_s - RUN_UP_S:
                frames.pass_over()
                passed_s = shot.end_s
            yield shot._replace(pixel_aspect=pixel_aspect)
    if not timeline.has_frames:
        raise InputError(f"{video.name}: no frame of the video can be decoded")
    yield from (shot._replace(pixel_aspect=pixel_aspect) for shot in timeline.finish(video.claimed_s))


def _frame_s(video: Video) -> float:
    # For a bare stream FFmpeg makes up 25 fps, unless the codec's own header has a rate.
    rate = video.stream.codec_context.framerate if video.is_bare else video.stream.guessed_rate
    if video.is_bare and not rate:
        raise InputError(
            f"{video.name}: the stream has no timestamps or frame rate; "
            "give it one, as in: ffmpeg -r FPS -i FILE -c copy OUT.mp4"
        )
    return float(1 / (rate or 30))


def packets_of(video: Video, from_s: float = 0) -> Iterator[Packet]:
    """Every packet that can be read. A timestamp that leaps away, when the next comes back, is mended."""
    before: Packet | None = None
    leapt: Packet | None = None
    for packet in _skipping(video, from_s) if from_s > 0 and video.can_seek else _readable(video):
        if leapt is not None and before is not None:
            if _apart_s(packet, before) < _apart_s(packet, leapt):
                leapt.pts, leapt.dts = before.pts, before.dts
            yield leapt
            before, leapt = leapt, None
        if before is not None and _apart_s(packet, before) > LEAP_S:
            leapt = packet
        else:
            yield (before := packet)
    if leapt is not None:
        yield leapt


def _apart_s(one: Packet, other: Packet) -> float:
    return 0 if one.pts is None or other.pts is None else float(abs(one.pts - other.pts) * one.time_base)


def _skipping(video: Video, from_s: float) -> Iterator[Packet]:
    """The first packets, which start the clock, then those from the key frame before a time."""
    opening = list(islice(_readable(video), MAX_REORDER))
    yield from opening
    stamps = [packet.pts for packet in opening if packet.pts is not None]
    if stamps and (time_base := video.stream.time_base):
        target_s = min(from_s, video.expected_s - RUN_UP_S) + (video.start_s or 0)
        if target_s > max(stamps) * time_base:
            video.container.seek(int(target_s / time_base), stream=video.stream)
            rest, read = _readable(video), [packet.pos for packet in opening]
            if first := next(rest, None):
                # With no key frame in between, it has gone back to packets that have been read.
                repeats = len(read) - read.index(first.pos) if first.pos in read else 0
                yield from islice(chain([first], rest), repeats, None)
            return
    yield from _readable(video)


def _readable(video: Video) -> Iterator[Packet]:
    """In a file, reading goes on past a damaged stretch for as long as it gets further."""
    reached = -1
    while True:
        try:
            yield from (packet for packet in video.container.demux(video.stream) if packet.size)
            return
        except av.FFmpegError:
            if video.file is None or reached >= (reached := video.file.tell()):
                return  # The time line reports what is missing.
