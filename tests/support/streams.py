"""A real mediamtx on loopback, and cameras that publish to it. Run as a script, this file is one such camera."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

USER, PASSWORD = "viewer", "s3cr3t-Pa55"


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """Anyone may publish; reading takes the password."""

    def __init__(self, port):
        self.port = port

    def url(self, path, password=PASSWORD):
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{path}"

    @contextmanager
    def publishing(self, path, video, start_at=None):
        """Plays a file round and round, in real time; its first frame is shown at the Unix time `start_at`."""
        target = f"rtsp://127.0.0.1:{self.port}/{path}"
        command = [sys.executable, __file__, str(video), target, str(start_at or time.time())]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as camera:
            try:
                assert camera.stdout.readline()
                yield camera
            finally:
                camera.kill()


@contextmanager
def mediamtx(program, folder):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "mediamtx.yml").write_text(
        f"""
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - {{user: any, permissions: [{{action: publish}}]}}
  - {{user: {USER}, pass: {PASSWORD}, permissions: [{{action: read}}]}}
paths:
  all_others:
"""
    )
    with subprocess.Popen([program, "mediamtx.yml"], cwd=folder) as process:
        try:
            while not _listens(port):
                assert process.poll() is None
                time.sleep(0.05)
            yield Server(port)
        finally:
            process.kill()


def _publish(video, target, start_at):
    import av

    with av.open(video) as source, av.open(target, "w", "rtsp", {"rtsp_transport": "tcp"}) as sink:
        original = source.streams.video[0]
        stream = sink.add_stream_from_template(original)
        sink.start_encoding()
        print("publishing", flush=True)
        for lap in count():
            source.seek(0)
            for packet in (each for each in source.demux(original) if each.size):
                packet.pts, packet.dts = (each + lap * original.duration for each in (packet.pts, packet.dts))
                time.sleep(max(0, start_at + float(packet.dts * packet.time_base) - time.time()))
                packet.stream = stream
                sink.mux(packet)


if __name__ == "__main__":
    _publish(sys.argv[1], sys.argv[2], float(sys.argv[3]))
