"""From the start of a phone call in front of a camera to `started` at a gRPC client.

Each camera is real footage at 720p30, published to mediamtx in real time: driving, then a call, round and round.
"""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import ExitStack
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from benchmarks.measuring import encode, footage
from cabinscope import Camera, Client, EventKind
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.settings import Settings
from tests.support.streams import mediamtx

SETTLING_S = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=120)
    arguments = parser.parse_args()
    # The lap is no whole number of seconds, so that calls begin at every point of a window.
    driving, calling = list(footage("phone.mp4", 1280, 720, 5.29)), list(footage("call.mp4", 1280, 720))
    call_s, lap_s = len(driving) / 30, (len(driving) + len(calling)) / 30
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        video = encode(chain(driving, calling), folder / "lap.mp4", bf="0")
        server = stack.enter_context(mediamtx(shutil.which("mediamtx") or "mediamtx", folder))
        cluster = stack.enter_context(Cluster(Settings.from_environment(home=folder / "home"), any_ports=True))
        client, began, trips = stack.enter_context(Client(*cluster.addresses)), {}, []
        for vehicle in map(str, range(arguments.cameras)):
            began[vehicle] = time.time() + 1
            stack.enter_context(server.publishing(vehicle, video, began[vehicle]))
            trips.append(client.add_cameras(vehicle, [Camera(server.url(vehicle))]))
        first = time.time() + SETTLING_S
        delays = {}
        for event in takewhile(lambda _: time.time() < first + arguments.seconds, client.watch()):
            lap, delay_s = divmod(time.time() - began[event.vehicle_id] - call_s, lap_s)
            if event.kind is EventKind.STARTED and time.time() - delay_s > first:
                delays.setdefault((event.vehicle_id, lap), delay_s)
        results = [client.result(trip.trip_id, so_far=True) for trip in trips]
    figures = {
        "cameras": arguments.cameras,
        "calls": len(delays),
        "median_s": np.median(list(delays.values())),
        "p95_s": np.percentile(list(delays.values()), 95),
        "shed_s": sum(
            span.end_s - span.start_s for each in results for span in each.unobserved if span.reason == "shed"
        ),
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
