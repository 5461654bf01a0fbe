"""What the cluster costs beside `analyze` on the six models: CPU time of all of its processes, and bytes on Redis."""

import argparse
import json
import os
import tempfile
from pathlib import Path

import psutil

from benchmarks.six_models import Work
from cabinscope import Client
from cabinscope.analysis import Analyzer
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.bundle import write_bundle
from cabinscope_core.bus import Bus
from cabinscope_core.settings import Settings
from cabinscope_training.shortcuts import Shortcut


def cpu_s() -> float:
    """Of this process, which is the client, and of all below it."""
    return sum(sum(each.cpu_times()[:2]) for each in (psutil.Process(), *psutil.Process().children(recursive=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=56)
    parser.add_argument("--keep", type=Path, help="as for benchmarks.pipeline")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        os.environ["CABINSCOPE_CACHE"] = str(folder / "cache")
        work = Work(folder, arguments.seconds)
        draft = work.bundle(set(Shortcut))
        bundle = write_bundle(draft.manifest, Path(scratch, "served"), [draft.folder])
        analyzer = Analyzer(bundle, "cpu")
        analyzer.load()
        before = cpu_s()
        alone = analyzer.analyze(work.views)
        alone_s = cpu_s() - before
        settings = Settings.from_environment(home=Path(scratch, "home"), bundle=str(bundle.folder), device="cpu")
        with Cluster(settings, any_ports=True) as cluster, Client(*cluster.addresses) as client:
            before = cpu_s()
            served = client.submit(work.views)
            cluster_s, sent = cpu_s() - before, Bus(cluster.settings).redis.info("stats")["total_net_input_bytes"]
    figures = {
        "analyze_cpu_s": alone_s / alone.duration_s,
        "cluster_cpu_s": cluster_s / alone.duration_s,
        "ratio": cluster_s / alone_s,
        "redis_mb_a_camera_second": sent / 1e6 / len(work.views) / alone.duration_s,
    }
    same = {"segments": len(served.segments), "same_result": served == alone}
    print(json.dumps({name: round(value, 3) for name, value in figures.items()} | same))


if __name__ == "__main__":
    main()
