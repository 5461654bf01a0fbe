"""CPU seconds for one vehicle-second, decoding included: Cabinscope beside two off-the-shelf builds.

Each build is timed in this process, after its models have loaded and run once. Cabinscope's is `Analyzer.analyze`.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import peers
from benchmarks.six_models import SKIPPED_SHARE, Work
from cabinscope.analysis import Analyzer
from cabinscope_core.bundle import Bundle
from cabinscope_training.shortcuts import Shortcut

STOCK_SECONDS = 3
"""Each of its seconds costs the same, and a great deal."""


def cpu_s(run: Callable[[], object]) -> float:
    started = time.process_time()
    run()
    return time.process_time() - started


def peer(process: Callable[[int], None], seconds: int) -> float:
    process(1)
    return cpu_s(lambda: process(seconds)) / seconds


def ours(work: Work, bundle: Bundle) -> float:
    """The face takes a moment to find, and a window that no model saw is cheap. So a trip's start is not counted."""
    analyzer, results = Analyzer(bundle, "cpu"), []
    analyzer.load()
    start, whole = (
        cpu_s(lambda each=each: results.append(analyzer.analyze(each))) for each in (work.start, work.views)
    )
    if results[0].unobserved != results[1].unobserved:
        sys.exit(f"Some of the video was not scored: {results[1].unobserved}")
    return (whole - start) / (results[1].duration_s - results[0].duration_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="end with the three builds as a line of JSON")
    parser.add_argument("--seconds", type=int, default=42)
    parser.add_argument("--skipped-share", type=float, default=SKIPPED_SHARE)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the models for another run")
    arguments, figures = parser.parse_args(), {}

    def note(build: str, cost: float) -> None:
        figures[build] = round(cost, 3)
        print(f"{build:<32}{cost:7.3f} CPU s", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        os.environ["CABINSCOPE_CACHE"] = str(folder / "cache")
        work = Work(folder, arguments.seconds)
        for off in (*Shortcut, None):
            bundle = work.bundle(set(Shortcut) - {off}, arguments.skipped_share)
            note(f"cabinscope without {off}" if off else "cabinscope", ours(work, bundle))
        note("int8", peer(peers.int8(work.video), 14))
        note("stock", peer(peers.stock(work.video), STOCK_SECONDS))
    for build in ("int8", "stock"):
        print(f"{figures[build] / figures['cabinscope']:.2f} times less than {build}")
    print(f"A DA or NDA model was skipped in {arguments.skipped_share:.0%} of windows.")
    if arguments.json:
        print(json.dumps({build: figures[build] for build in ("stock", "int8", "cabinscope")}))


if __name__ == "__main__":
    main()
