"""Writes simulated trips as a data folder: a video for each view, and a label file for each track."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path

import av
import numpy as np

from cabinscope_core.files import building
from cabinscope_core.results import Span
from cabinscope_core.tables import write_rows
from cabinscope_training.labels import COLUMNS
from cabinscope_training.presets import SIMULATED_DRIVER
from cabinscope_training.simulator.activities import ACTIVITIES, labels_of, pose
from cabinscope_training.simulator.cabin import Cabin
from cabinscope_training.simulator.camera import HEIGHT, MOUNTS, WIDTH

FPS = 30
LABEL_FILES = {"distraction": "labels.csv", "engagement": "engagement.csv"}


def simulate(folder: Path, seeds: Sequence[int], advance: Callable[[float, float], None] | None = None) -> None:
    """One trip for each seed, by a driver called `simulated-SEED`, who does every activity once."""
    with building(folder) as draft, ProcessPoolExecutor(min(len(seeds), os.cpu_count() or 1)) as pool:
        scripts = {}
        for name, script in (pool.map if len(seeds) > 1 else map)(partial(_trip, draft), seeds):
            scripts[name] = script
            if advance:
                advance(len(scripts), len(seeds))
        for track, file_name in LABEL_FILES.items():
            with (draft / file_name).open("w", newline="") as file:
                rows = ((name, name, *span) for name, script in scripts.items() for span in _labelled(script, track))
                write_rows(file, COLUMNS, rows)


def _trip(folder: Path, seed: int) -> tuple[str, list[Span]]:
    random, name = np.random.default_rng(seed), f"{SIMULATED_DRIVER}{seed}"
    _film(folder, name, script := _script(random), Cabin(random))
    return name, script


def _script(random: np.random.Generator) -> list[Span]:
    order = ["driving", *(each for activity in random.permutation(ACTIVITIES) for each in (str(activity), "driving"))]
    ends = np.cumsum([random.integers(3, 5) if each == "driving" else random.integers(4, 8) for each in order]).tolist()
    return [Span(*each) for each in zip(order, [0, *ends], ends, strict=False)]


def _labelled(script: list[Span], track: str) -> Iterable[Span]:
    for label, group in groupby(script, key=lambda span: labels_of(span.label)[track]):
        spans = list(group)
        yield Span(label, spans[0].start_s, spans[-1].end_s)


def _film(folder: Path, name: str, script: list[Span], cabin: Cabin) -> None:
    with ExitStack() as stack:
        files = {view: stack.enter_context(av.open(folder / f"{name}.{view}.mp4", "w")) for view in MOUNTS}
        # With one thread, the same seed gives the same bytes on any number of cores.
        options = {"preset": "ultrafast", "crf": "26", "g": str(FPS), "threads": "1"}
        streams = {view: files[view].add_stream("libx264", FPS, options, width=WIDTH, height=HEIGHT) for view in files}
        current = pose("driving", 0)
        for activity, start_s, end_s in script:
            for index in range(round(start_s * FPS), round(end_s * FPS)):
                current = current.towards(pose(activity, index / FPS), 0.3)
                for view, picture in cabin.pictures(activity, current, index / FPS).items():
                    files[view].mux(streams[view].encode(av.VideoFrame.from_ndarray(picture)))
        for view, stream in streams.items():
            files[view].mux(stream.encode())
