"""Opens a file or a camera's stream, and refuses early what can never give a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.files import open_nameless
from cabinscope_core.views import MAX_DURATION_S, size_of

MAX_PIXELS = 8192 * 4320
MAX_PIXEL_ASPECT = 4
SILENCE_S = 5
"""A camera that sends nothing for this long is connected to again."""

# Formats that hold their own frames. Playlists and concat scripts name other files, so they are not here.
CONTAINERS = "asf,avi,dhav,dv,flv,ifv,ivf,matroska,mov,mpeg,mpegts,mxf,nut,ogg,rm,wtv,yuv4mpegpipe"
BARE_STREAMS = "av1,h264,hevc,m4v,mpegvideo,obu,vvc"

Opener = Callable[[Path], BinaryIO]


@dataclass(frozen=True)
class Video:
    """An open file. `name` is what error messages call it."""

    name: str
    container: InputContainer
    stream: VideoStream
    file: BinaryIO | None = None

    @property
    def is_bare(self) -> bool:
        """Whether this is a codec's stream with no container, and so with no timestamps."""
        return self.container.format.name in BARE_STREAMS.split(",")

    @property
    def has_timed_packets(self) -> bool:
        """Whether each packet holds one frame and says when it is shown."""
        timed = self.container.format.name.startswith(("mov", "matroska", "mpegts", "flv", "rtsp"))
        return timed and self.stream.codec_context.name in ("h264", "hevc")

    @property
    def can_seek(self) -> bool:
        """Whether it has an index, and a clock that never goes back."""
        return self.container.format.name.startswith(("mov", "matroska", "avi"))

    @property
    def claimed_s(self) -> float | None:
        """The length that the file's header gives for this stream, which a file cut short still has."""
        kind, stream = self.container.format.name, self.stream
        if kind == "avi":
            return float(stream.frames * stream.time_base) if stream.time_base else None
        if kind.startswith("mov") and stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        if kind.startswith("matroska") and (end := stream.metadata.get("DURATION")):
            try:
                hours, minutes, seconds = map(float, end.split(":"))
            except ValueError:
                return None
            return 3600 * hours + 60 * minutes + seconds - (self.start_s or 0)
        if kind.startswith("matroska") and len(self.container.streams) == 1 and self.container.duration:
            return self.container.duration / av.time_base - (self.start_s or 0)
        return None

    @property
    def pixel_aspect(self) -> float:
        """The sample aspect ratio. One that is missing or absurd counts as square."""
        ratio = float(self.stream.sample_aspect_ratio or 1)
        return ratio if 1 / MAX_PIXEL_ASPECT <= ratio <= MAX_PIXEL_ASPECT else 1.0

    @property
    def start_s(self) -> float | None:
        stream = self.stream
        return None if stream.start_time is None else float(stream.start_time * (stream.time_base or 0))

    @property
    def created_at(self) -> float | None:
        """The Unix time that the camera put in the file, if any."""
        try:
            stamp = datetime.fromisoformat(self.container.metadata.get("creation_time", ""))
        except ValueError:
            return None
        return stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp()

    @property
    def expected_s(self) -> float:
        """A guess at the length, good enough for a progress bar; 0 if there is none."""
        return self.claimed_s or (self.container.duration or 0) / av.time_base


@contextmanager
def open_video(
    path: Path, stream: int | None = None, name: str | None = None, opener: Opener | None = None
) -> Iterator[Video]:
    name = name or str(path)
    if not opener:
        size_of(path)
    options = {
        "format_whitelist": f"{CONTAINERS},{BARE_STREAMS}",
        "protocol_whitelist": "none",
        "max_pixels": str(4 * MAX_PIXELS),  # Probing must get far enough for the refusal to name the size.
    }
    with (opener or open_nameless)(path) as file:
        opening = file.read(8)
        file.seek(0)
        if opening.startswith(b"RIFF"):  # Read AVI by its index, so that lost frames do not pull later ones forward.
            options["fflags"] = "+sortdts"
        try:
            container = av.open(file, "r", options=options)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"{name}: {_why_unreadable(opening)}") from error
        with container:
            video = Video(name, container, _choose_stream(container, stream, name), file)
            _check_limits(video)
            yield video


@contextmanager
def open_stream(url: str) -> Iterator[Video]:
    """FFmpeg's errors pass through, and they quote the URL."""
    options = {
        "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls",
        "rtsp_transport": "tcp",
        "allowed_media_types": "video",
        "analyzeduration": "200000",
        "fpsprobesize": "0",
    }
    with av.open(url, "r", "rtsp", options, timeout=SILENCE_S) as container:
        video = Video("the stream", container, _choose_stream(container, 0, "the stream"))
        _check_limits(video)
        yield video


def _why_unreadable(opening: bytes) -> str:
    if opening[4:] == b"ftyp":
        return "the MP4's index (moov atom) is missing or damaged, as happens when recording is cut off"
    return "not a video file, or not in a format that Cabinscope reads"


def _choose_stream(container: InputContainer, number: int | None, name: str) -> VideoStream:
    streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError(f"{name}: the file has no video stream")
    if number is None and len(streams) == 1:
        number = 0
    if number is None or not 0 <= number < len(streams):
        listing = ", ".join(f"{index}: {_describe(each)}" for index, each in enumerate(streams))
        raise InputError(f"{name}: its video tracks are {listing}; choose the cabin's with --stream NUMBER")
    if streams[number].codec_context is None:
        raise InputError(f"{name}: there is no decoder for its video codec")
    return streams[number]


def _describe(stream: VideoStream) -> str:
    codec = stream.codec_context
    return f"{codec.name} {codec.width}x{codec.height}" if codec else "unknown codec"


def _check_limits(video: Video) -> None:
    codec = video.stream.codec_context
    if codec.width * codec.height > MAX_PIXELS:
        raise LimitError(f"{video.name}: {codec.width}x{codec.height} is past the limit of 8192x4320 pixels")
    codec.options = {"max_pixels": str(MAX_PIXELS)}
    check_duration(video.name, video.claimed_s or 0)


def check_duration(name: str, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise LimitError(f"{name}: the video runs past the limit of {MAX_DURATION_S // 3600} hours")
