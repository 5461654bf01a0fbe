"""CPU time of the starter on real video in which nothing happens, beside the one-model starter of 0.2.0.

Both are whole `analyze` processes, so the time includes loading the large model if any second is suspected.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av

from benchmarks.measuring import CABINSCOPE, cost_of, encode, eval_data, footage, repeat
from cabinscope_training.datasets import Dataset
from tests.support.bundles import RELEASED_STARTER


def trucks() -> Iterator[av.VideoFrame]:
    """Every clip of one infrared camera that is normal throughout, at 30 fps. The driver often touches his mask."""
    for recording in Dataset.open(eval_data() / "cabins", tracks=["starter"]).recordings:
        if recording.driver == "truck-02" and [span.label for span in recording.spans] == ["normal"]:
            with av.open(recording.views[0].path) as source:
                for frame in source.decode(video=0):
                    yield from [frame] * 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=420)
    seconds = parser.parse_args().seconds
    laps = {
        "1080p, key frames on the second": footage("phone.mp4", 1920, 1080, 4.99),
        "1080p, key frames anywhere": footage("phone.mp4", 1920, 1080, 5.29),
        "640x384 infrared": trucks(),
    }
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, frames) in enumerate(laps.items()):
            lap = encode(frames, Path(folder, f"{number}.mp4"))
            video, cpu_s = repeat(lap, seconds), []
            for bundle in (str(RELEASED_STARTER), "starter"):
                command = [*CABINSCOPE, "analyze", "--json", "--bundle", bundle]
                cost_of([*command, str(eval_data() / "footage" / "call.mp4")])  # Fills the caches.
                cpu_s.append(round(cost_of([*command, str(video)]).cpu_s, 1))
            print(json.dumps({"video": name, "cpu_s_before_and_now": cpu_s, "ratio": round(cpu_s[1] / cpu_s[0], 2)}))


if __name__ == "__main__":
    main()
