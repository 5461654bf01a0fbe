"""What each shortcut costs a trained bundle against eager float32, on the drivers of a folder that it has not seen."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from cabinscope.analysis import Analyzer
from cabinscope_core.bundle import Bundle
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import load_reference
from cabinscope_inference.scoring import InProcessScorer
from cabinscope_training.datasets import Dataset
from cabinscope_training.evaluation import Outcome, evaluate
from cabinscope_training.examples import Example, sample_examples
from cabinscope_training.shortcuts import possible
from cabinscope_training.speeding import CALIBRATION_WINDOWS, write_with


def measure(bundle: Bundle, dataset: Dataset, exact: bool) -> dict[str, float]:
    analyzer, (track,), outcomes = Analyzer(bundle, "cpu"), bundle.tracks.values(), []
    if exact:
        analyzer._scorer = InProcessScorer(bundle, "cpu", Settings.from_environment().cache, load_reference)
    for recording in dataset.recordings:
        windows = []
        result = analyzer.analyze(recording.views, on_window=windows.append)
        outcomes.append(Outcome(recording, track.labelling, windows, result))
    report = evaluate(outcomes, dataset.background)
    figures = {"seconds": report.seconds, "per_second": report.accuracy, "windows": report.views["ensemble"]["all"]}
    if skip_below := getattr(track.fusion, "skip_below", 0):
        seen = np.array([each.distribution for outcome in outcomes for each in outcome.windows])
        da = seen[:, : len(track.models["da"].labels)].sum(axis=1)
        figures["skipped_share"] = float(np.mean(np.minimum(da, 1 - da) < skip_below))
    return {name: round(value, 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", help="with one track")
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    bundle, dataset = Bundle.open(arguments.bundle), Dataset.open(arguments.data)
    ((name, track),) = bundle.tracks.items()
    unseen, every = dataset.without(track.trained_on), tuple(possible(track))
    with tempfile.TemporaryDirectory() as scratch:
        seen = dataset.without(unseen.drivers)
        ranges = sample_examples(seen, bundle.manifest, CALIBRATION_WINDOWS, Path(scratch, "ranges"))
        for number, taken in enumerate(dict.fromkeys([(), *((each,) for each in every), every])):
            copy = write_with(bundle, name, taken, lambda: map(Example.clip, ranges), Path(scratch, str(number)))
            print(json.dumps({"shortcuts": taken, **measure(copy, unseen, exact=not taken)}), flush=True)


if __name__ == "__main__":
    main()
