"""The recipe for cameras that push, moved to free ports on loopback."""

import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import av

from cabinscope_ingest.video import open_stream
from tests.support import videos
from tests.support.ports import free_ports
from tests.support.waiting import eventually


def push(video, url):
    with av.open(video) as source, av.open(url, "w", "flv") as sink:
        stream = sink.add_stream_from_template(source.streams.video[0])
        for packet in (each for each in source.demux() if each.size):
            time.sleep(0.1)
            packet.stream = stream
            sink.mux(packet)


def size_at(url):
    try:
        with open_stream(url) as video:
            return video.stream.codec_context.width
    except av.FFmpegError:
        return None


def test_rtmp_from_a_known_vehicle_comes_out_as_rtsp(program, tmp_path):
    rtsp, rtmp, srt = free_ports(3)
    recipe = (Path(__file__).parents[2] / "deploy" / "mediamtx.yml").read_text()
    for old, new in {
        ":8554": f":{rtsp}",
        " :1935": f" 127.0.0.1:{rtmp}",
        " :8890": f" 127.0.0.1:{srt}",
        "# - ": "- ",
        "#   ": "  ",
    }.items():
        recipe = recipe.replace(old, new)
    (tmp_path / "mediamtx.yml").write_text(recipe)
    video, target = videos.write(tmp_path / "a.mp4", 4, options={"bf": "0"}), f"rtmp://127.0.0.1:{rtmp}/van-7/dash"
    with subprocess.Popen([program("mediamtx")], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as relay:
        try:
            next(line for line in relay.stdout if "[SRT]" in line)
            with suppress(av.FFmpegError):
                push(video, target)
            assert "authentication failed" in next(line for line in relay.stdout if "closed" in line)
            camera = threading.Thread(target=push, args=(video, f"{target}?user=van-7&pass=A-LONG-PASSWORD"))
            camera.start()
            assert eventually(lambda: size_at(f"rtsp://127.0.0.1:{rtsp}/van-7/dash"), 10) == videos.WIDTH
            camera.join()
        finally:
            relay.kill()
