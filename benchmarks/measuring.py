"""What the benchmarks share: the evaluation data, long footage, and the cost of a whole process."""

import resource
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av

from cabinscope_core.settings import Settings

CABINSCOPE = [sys.executable, "-m", "cabinscope"]


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    output: str


def eval_data() -> Path:
    if (folder := Settings.from_environment().eval_data) is None:
        sys.exit("Set CABINSCOPE_EVAL_DATA to the folder of evaluation data.")
    return folder


def cost_of(command: list[str]) -> Cost:
    """CPU time, user and system, of a process from its start to its end."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(cpu_s, time.perf_counter() - started, output)


def write_footage(path: Path, seconds: int) -> None:
    """Real 1080p30 cabin video as H.264 with a key frame a second, repeated to about this length."""
    once = path.with_suffix(".once.mp4")
    with av.open(eval_data() / "footage" / "phone.mp4") as source, av.open(once, "w") as target:
        stream = target.add_stream("libx264", 30, {"preset": "veryfast", "g": "30"}, width=1920, height=1080)
        for index, frame in enumerate(source.decode(video=0)):
            frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 30), 0
            target.mux(stream.encode(frame))
        target.mux(stream.encode())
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
