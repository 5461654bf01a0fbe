"""Seconds that each command and call takes, on a small input and on one that is ten times the usual size."""

import argparse
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.request import Request, urlopen

from benchmarks import lists
from benchmarks.measuring import CABINSCOPE, cost_of, encode, eval_data, footage, repeat
from cabinscope import Client, SegmentFilter, View
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.settings import Settings
from tests.support import stored

Timings = Iterator[tuple[str, float]]


def command(*arguments: object) -> float:
    return cost_of([*CABINSCOPE, *map(str, arguments)]).wall_s


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def starting(folder: Path, large: bool) -> Timings:
    if not large:
        yield "--help", command("--help")
        yield "bundle show", command("bundle", "show")
        yield "models", command("models")
        yield "demo", command("demo")


def analysing(folder: Path, large: bool) -> Timings:
    """14 s or 10 minutes of real 720p video, with the starter."""
    yield "analyze", command("analyze", _drive(folder, 600 if large else 14))


def training(folder: Path, large: bool) -> Timings:
    """4 or 40 simulated three-view trips, and a very small DS3D."""
    data, bundle = folder / "simulated", folder / "trained"
    yield "simulate", command("simulate", "--drivers", 40 if large else 4, "-o", data)
    tiny = ("--model", "ds3d", "--width", 4, "--size", 32, "--frames", 4, "--epochs", 1, "--fold", "1/4")
    yield "train", command("train", data, *tiny, "--face", "dash=0,0,1,1", "--hands", "rear", "-o", bundle)
    yield "evaluate", command("evaluate", data, "--bundle", bundle)
    yield "compare", command("compare", bundle, bundle, data)
    views = [f"{view}={repeat(data / f'simulated-0.{view}.mp4', 6000 if large else 85)}" for view in ("dash", "rear")]
    yield (
        "explain",
        command("explain", *views, "--bundle", bundle, "--at", 5000 if large else 50, "-o", folder / "why.png"),
    )


def localizing(folder: Path, large: bool) -> Timings:
    """The real scores of 36 recordings, or ten copies of each."""
    (scores := folder / "scores").mkdir()
    header, *rows = (eval_data() / "scores" / "labels.csv").read_text().splitlines()
    copies = range(10 if large else 1)
    (scores / "labels.csv").write_text("\n".join([header, *(f"{copy}-{row}" for copy in copies for row in rows)]))
    for copy, path in ((copy, path) for copy in copies for path in (eval_data() / "scores").glob("*.npz")):
        shutil.copy(path, scores / f"{copy}-{path.name}")
    yield "localize", command("localize", scores)
    yield "evaluate, on scores", command("evaluate", scores)
    yield "fit", command("fit", scores, "-o", folder / "fitted")


def serving(folder: Path, large: bool) -> Timings:
    """A cluster with 1,000 or 100,000 segments, and a trip of 1 or 100 minutes of real 720p video."""
    os.environ["CABINSCOPE_HOME"] = str(folder / "home")
    lists.fill(settings := Settings.from_environment(), 100_000 if large else 1000)
    length_s = 6000 if large else 60
    video, started = _drive(folder, length_s), time.perf_counter()
    (speeds := folder / "speeds.csv").write_text(
        "time_s,speed_kmh\n" + "\n".join(f"{t / 10},50" for t in range(10 * length_s))
    )
    with Cluster(settings, any_ports=True) as cluster, Client() as client:
        yield "up, until ready", time.perf_counter() - started
        yield "segments", command("segments")
        yield "segments --json", command("segments", "--json")
        yield "trips", command("trips")
        yield "Client.segments", timed(lambda: list(client.segments()))
        spans = [("texting", start_s, start_s + 5) for start_s in range(5, length_s - 10, 60)]
        trip = stored.trip(settings, [View(video)], spans, duration_s=length_s)
        yield "speed, 10 a second", command("speed", speeds, "--trip", trip.trip_id)
        found = list(client.segments(SegmentFilter(trip.trip_id)))
        yield (
            "Client.review",
            timed(lambda: [client.review(each.segment_id, "confirmed") for each in found]) / len(found),
        )
        for name, more in (("GetTripResult", {}), ("Video", {"view": "cabin", "index": length_s // 4 - 3})):
            body = json.dumps({"tripId": trip.trip_id} | more).encode()
            request = Request(f"{cluster.page}/api/{name}", body, {"Content-Type": "application/json"})
            yield f"page, {name}", timed(partial(urlopen, request))
        yield "export, 5 s a minute", command("export", "-o", folder / "export")
        yield "Client.upload", timed(partial(client.upload, video, driver_id="timed"))
        yield "erase, in mid-trip", command("erase", "--driver", "timed", "--yes")
        yield "submit, of 14 s or 10 minutes", command("submit", _drive(folder, 600 if large else 14))


def _drive(folder: Path, seconds: int) -> Path:
    if not (once := folder.parent / "drive.mp4").exists():
        encode(footage("phone.mp4", 1280, 720), once)
    return repeat(once, seconds)


def main() -> None:
    groups = {each.__name__: each for each in (starting, analysing, training, localizing, serving)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=groups, action="append")
    parser.add_argument("--size", choices=("small", "large"), action="append")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for group in arguments.only or groups:
            for size in arguments.size or ("small", "large"):
                (folder := Path(scratch, f"{group}-{size}")).mkdir()
                for name, seconds in groups[group](folder, size == "large"):
                    print(f"{name:<32}{size:<8}{seconds:8.3f}", flush=True)


if __name__ == "__main__":
    main()
