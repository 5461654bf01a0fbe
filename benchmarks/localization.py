"""Every localization method on real three-view scores: accuracy, delay and speed. Prints Markdown tables.

The ranker is cross-validated by driver, in six folds. The methods were designed while looking at two drivers in
three, so the scores of the other third are given too.
"""

import statistics
import time
import tracemalloc
from dataclasses import replace
from itertools import chain, cycle, islice

from benchmarks.measuring import eval_data
from cabinscope_core.manifest import Ranker, Viterbi
from cabinscope_core.results import EventKind
from cabinscope_core.windows import Fused
from cabinscope_localization.fitted import Fitted
from cabinscope_localization.localizer import Event, Localizer
from cabinscope_localization.methods import WITHOUT_FITTING, new_localizer
from cabinscope_training import matching
from cabinscope_training.evaluation import Outcome, comparison, evaluate
from cabinscope_training.fitting import fit
from cabinscope_training.scores import Localization, labelled_scores

FOLDS = 6


def row(*cells: object) -> None:
    print("|", " | ".join(f"{each:.3f}" if isinstance(each, float) else str(each) for each in cells), "|", flush=True)


def localizer(outcome: Outcome, how: Localization) -> Localizer:
    return new_localizer("", outcome.labelling, Ranker() if how.fitted else how.method or Viterbi(), how.fitted)


def delays(outcome: Outcome, how: Localization) -> tuple[list[float], list[float]]:
    """Seconds from each true start to its announcement, or infinity; and from each end to its being final."""
    live = localizer(outcome, how)
    events = [
        (each.index + 1, found) for each in outcome.windows for found in live.push(each) if isinstance(found, Event)
    ]
    announced = [(at, event.segment) for at, event in events if event.kind is EventKind.STARTED]
    starts = [
        min((at - true.start_s for at, segment in announced if matching.iou(segment, true)), default=float("inf"))
        for true in comparison(outcome, "normal").truth
    ]
    return starts, [at - event.segment.end_s for at, event in events if event.kind is EventKind.ENDED]


def speed(outcome: Outcome, how: Localization, count: int) -> tuple[int, int]:
    """Windows a CPU second, and the kilobytes that the localizer holds at the end."""
    windows: list[Fused] = [replace(each, index=i) for i, each in enumerate(islice(cycle(outcome.windows), count))]
    live, started = localizer(outcome, how), time.process_time()
    for window in windows[:-100]:
        live.push(window)
    rate = round((count - 100) / (time.process_time() - started), -2)
    tracemalloc.start()
    for window in windows[-100:]:
        live.push(window)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return int(rate), held // 1000


def main() -> None:
    dataset, scores = labelled_scores(eval_data() / "scores", None, None, None)
    rankers: dict[str, Fitted] = {}
    started = time.perf_counter()
    for fold in range(FOLDS):
        unseen = dataset.drivers[fold::FOLDS]
        rankers |= dict.fromkeys(unseen, fit(dataset.without(unseen), scores, 0, lambda *_: None)[0])
    print(f"One fit takes {(time.perf_counter() - started) / FOLDS:.0f} s.\n")

    row("Method", "Any number", "untouched third", "Once a class", "untouched third", "False an hour", "mAP at 0.5")
    runs = {}
    for name, method in [*WITHOUT_FITTING.items(), ("ranker", None)]:
        ways = [Localization(method, None if method else rankers[each.driver]) for each in dataset.recordings]
        cells = []
        for once in (True, False):
            pairs = zip(ways, dataset.recordings, strict=True)
            outcomes = [replace(how, once_per_class=once).outcome(each, scores[each.name]) for how, each in pairs]
            third = [each for each in outcomes if each.recording.driver in dataset.drivers[2::3]]
            report = evaluate(outcomes, "normal")
            cells = [report.overlap_score, evaluate(third, "normal").overlap_score, *cells]
        row(name, *cells, f"{report.false_segments_per_hour:.0f}", report.mean_average_precision["0.5"])
        runs[name] = list(zip(outcomes, ways, strict=True))

    print()
    row("Confidence", "Segments", "Real")
    for each in report.reliability:
        row(each.confidence, each.segments, each.real)

    print()
    row("Method", "Started, median s", "Final, most s", "Windows a s and kB: 5 minutes", "10 hours")
    for name in ("viterbi", "ranker"):
        starts, finals = (list(chain(*part)) for part in zip(*(delays(*each) for each in runs[name]), strict=True))
        row(name, statistics.median(starts), max(finals), *(speed(*runs[name][0], count) for count in (300, 36_000)))


if __name__ == "__main__":
    main()
