"""What the benchmarks share: the evaluation data, long footage, and the cost of a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import av

from cabinscope_core.settings import Settings

CABINSCOPE = [sys.executable, "-m", "cabinscope"]


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float
    output: str


def eval_data() -> Path:
    if (folder := Settings.from_environment().eval_data) is None:
        sys.exit("Set CABINSCOPE_EVAL_DATA to the folder of evaluation data.")
    return folder


def cost_of(command: list[str]) -> Cost:
    """CPU time, user and system, of a process from its start to its end."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def footage(name: str, width: int, height: int, seconds: float = 1e9) -> Iterator[av.VideoFrame]:
    """Real cabin video, at 30 fps."""
    with av.open(eval_data() / "footage" / name) as source:
        repeats = round(30 / source.streams.video[0].average_rate)
        for frame in takewhile(lambda each: each.time < seconds, source.decode(video=0)):
            yield from [frame.reformat(width, height, "yuv420p")] * repeats


def encode(frames: Iterable[av.VideoFrame], path: Path, **options: str) -> Path:
    """As 30 fps H.264 with a key frame a second."""
    with av.open(path, "w") as target:
        stream = target.add_stream("libx264", 30, {"preset": "veryfast", "g": "30", **options})
        for index, frame in enumerate(frames):
            if not index:
                stream.width, stream.height = frame.width, frame.height
            frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 30), 0
            target.mux(stream.encode(frame))
        target.mux(stream.encode())
    return path


def repeat(once: Path, seconds: int) -> Path:
    """A file of about this length that plays another again and again."""
    path = once.with_stem(f"{once.stem}-{seconds}")
    with av.open(once) as source, av.open(path, "w") as target:
        original = source.streams.video[0]
        stream, length = target.add_stream_from_template(original), original.duration
        for lap in range(max(1, round(seconds / float(length * original.time_base)))):
            source.seek(0)
            for packet in source.demux(original):
                if packet.size:
                    packet.pts, packet.dts = packet.pts + lap * length, packet.dts + lap * length
                    packet.stream = stream
                    target.mux(packet)
    return path
