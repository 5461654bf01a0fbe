"""The starter's recall and false alarms, per second, on State Farm's photos of 19 real drivers.

The prompts and the margin were chosen while looking at 15 of them, so the other four are reported apart.
"""

import argparse
import csv
import json
from collections import Counter

import cabinscope
from benchmarks.measuring import eval_data

ACTIVITIES = ("phone_call", "texting", "drinking")
HARMLESS = ("normal", "adjusting_panel", "reaching_behind", "talking_to_passenger")


def figures(seconds: Counter[tuple[str, str]]) -> dict[str, float]:
    """`seconds` counts pairs of true and reported label."""

    def total(true: tuple[str, ...], reported: tuple[str, ...] = ()) -> int:
        return sum(n for (a, b), n in seconds.items() if a in true and (not reported or b in reported))

    flags = (*ACTIVITIES, "eating")
    recall = {label: seconds[label, label] / total((label,)) for label in ACTIVITIES}
    measured = recall | {
        "mean_recall": sum(recall.values()) / len(recall),
        "harmless_flagged": total(HARMLESS, flags) / total(HARMLESS),
        "grooming_flagged": total(("grooming",), flags) / total(("grooming",)),
        "wrong_activity": sum(n for (a, b), n in seconds.items() if a in ACTIVITIES and b in flags and a != b)
        / total(ACTIVITIES),
    }
    return {name: round(value, 3) for name, value in measured.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle")
    parser.add_argument("--crop", default="0,0,1,1")
    arguments = parser.parse_args()
    crop, folder = cabinscope.Crop(*map(float, arguments.crop.split(","))), eval_data() / "photos"
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    drivers = sorted({row["recording"] for row in rows})
    held_out = drivers[3::4]
    for name, group in (("held out", held_out), ("seen", [each for each in drivers if each not in held_out])):
        seconds: Counter[tuple[str, str]] = Counter()
        for driver in group:
            result = cabinscope.analyze(cabinscope.View(folder / f"{driver}.mp4", crop=crop), bundle=arguments.bundle)
            for row in (row for row in rows if row["recording"] == driver):
                for second in range(int(row["start_s"]), int(row["end_s"])):
                    covering = (each.label for each in result.segments if each.start_s <= second + 0.5 < each.end_s)
                    seconds[row["label"].removesuffix("_left").removesuffix("_right"), next(covering, "normal")] += 1
        print(json.dumps({"drivers": f"{len(group)} {name}", "seconds": seconds.total(), **figures(seconds)}))


if __name__ == "__main__":
    main()
