"""Whether memory is flat: from a 6-minute to a 1-hour file, and over 1,000 opens and 1,000 reconnects.

The video is generated, and the models are the small simulated ones, whose own memory would hide no growth.
"""

import json
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import psutil

from benchmarks.measuring import CABINSCOPE, cost_of, repeat
from cabinscope_core.bundle import Bundle
from cabinscope_core.cameras import Camera
from cabinscope_core.views import View
from cabinscope_ingest.aligning import Aligner
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.receiving import Receiver
from tests.support import videos
from tests.support.bundles import DETECTOR
from tests.support.streams import mediamtx


def held_after(action: Callable[[], object]) -> dict[int, tuple[int, int]]:
    """Megabytes and open files after 100 and after 1,000 times, eight at once."""
    process, held = psutil.Process(), {}
    with ThreadPoolExecutor(8) as pool:
        for total, more in ((100, 100), (1000, 900)):
            list(pool.map(lambda _: action() and None, range(more)))
            held[total] = process.memory_info().rss >> 20, process.num_fds()
    return held


def main() -> None:
    manifest, stopped = Bundle.open().manifest, threading.Event()
    stopped.set()  # A receiver then hangs up at its first frame.
    with (
        tempfile.TemporaryDirectory() as folder,
        mediamtx(shutil.which("mediamtx") or "mediamtx", Path(folder)) as server,
    ):
        video = videos.write(Path(folder, "a.mp4"), 2, 30)
        analyze = [*CABINSCOPE, "analyze", "--bundle", "simulated", "--json"]
        peaks = {
            seconds: round(cost_of([*analyze, f"dash={repeat(video, seconds)}"]).peak_mb) for seconds in (2, 360, 3600)
        }
        print(json.dumps({"peak_mb_by_seconds": {seconds: peaks[seconds] for seconds in (360, 3600)}}))
        print(json.dumps({"opens": held_after(lambda: list(cut([View(video)], manifest, DETECTOR)))}))
        with server.publishing("camera", video):
            receiver = Receiver(
                Camera(server.url("camera")),
                Aligner(manifest, ["cabin"]),
                DETECTOR,
                time.time(),
                SimpleQueue(),
                stopped,
            )
            assert receiver.receive() == "the stream ended"
            print(json.dumps({"reconnects": held_after(receiver.receive)}))


if __name__ == "__main__":
    main()
