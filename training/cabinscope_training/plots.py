"""Pictures of results."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, groupby
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cabinscope_core.manifest import Labelling
from cabinscope_core.results import Result, Segment, Span
from cabinscope_core.windows import Fused
from cabinscope_localization.merging import top_two
from cabinscope_training.evaluation import ReliabilityBin

matplotlib.rcParams["text.parse_math"] = False  # Labels are users' text.


def confusion_matrix(confusion: Mapping[str, Mapping[str, int]], path: Path) -> None:
    """Seconds in each cell, shaded by their share of the true label's."""
    true, reported = list(confusion), list(next(iter(confusion.values())))
    counts = np.array([list(row.values()) for row in confusion.values()])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = Figure((3 + 0.5 * len(reported), 2.5 + 0.5 * len(true)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(reported)), reported, rotation=45, ha="right")
    axes.set_yticks(range(len(true)), true)
    axes.set(xlabel="Reported", ylabel="True", title="Seconds")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8)
    figure.savefig(path)


def reliability(bins: Sequence[ReliabilityBin], path: Path) -> None:
    """How often segments were real, against their confidence. Calibrated ones lie on the diagonal."""
    figure = Figure((5, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey")
    axes.plot([each.confidence for each in bins], [each.real for each in bins], "o-")
    for each in bins:
        axes.annotate(f"n={each.segments}", (each.confidence, each.real), (-4, -14), textcoords="offset points", size=8)
    axes.set(xlabel="Confidence", ylabel="Share of segments that were real", title="Reliability")
    figure.savefig(path)


def timeline(
    labelling: Labelling, windows: Sequence[Fused], result: Result, truth: Sequence[Span] | None, path: Path
) -> None:
    """Top-1, top-2, the result and, if there is one, the truth, like Fig. 6 of the multi-view paper."""
    ranks = [None if each.distribution is None else top_two(each.distribution) for each in windows]
    rows: dict[str, Sequence[Span | Segment]] = {
        f"top-{place + 1}": list(
            _runs([labelling.labels[rank[place]] if rank else None for rank in ranks], labelling.hop_s)
        )
        for place in (0, 1)
    }
    rows |= {"result": result.segments} | ({} if truth is None else {"truth": truth})
    shown = [
        label
        for label in dict.fromkeys([*labelling.labels, *(span.label for span in truth or ())])
        if label not in labelling.background
    ]
    palette = [
        colour for index, colour in enumerate(matplotlib.color_sequences["tab20"]) if index // 2 != 7
    ]  # No grey.
    colours = dict(zip(shown, cycle(palette[::2] + palette[1::2])))
    figure = Figure((14, 1.4 + 0.5 * len(rows) + 0.25 * (len(shown) // 6)), layout="constrained")
    axes = figure.subplots()
    for level, spans in enumerate(rows.values()):
        bars = [span for span in spans if span.label in colours]
        extents = [(span.start_s, span.end_s - span.start_s) for span in bars]
        axes.broken_barh(extents, (level - 0.4, 0.8), facecolors=[colours[span.label] for span in bars])
    blind = [(span.start_s, span.end_s - span.start_s) for span in result.unobserved]
    axes.broken_barh(blind, (-0.4, 2.8), facecolors="lightgrey", hatch="//")
    axes.set(xlim=(0, result.duration_s), ylim=(len(rows) - 0.5, -0.5), xlabel="Seconds")
    axes.set_yticks(range(len(rows)), list(rows))
    keys = [Patch(color=colour, label=label) for label, colour in colours.items()]
    keys.append(Patch(facecolor="lightgrey", hatch="//", label="unobserved"))
    figure.legend(handles=keys, loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path)


def _runs(labels: Sequence[str | None], hop_s: float) -> Iterator[Span]:
    for label, group in groupby(enumerate(labels), key=lambda each: each[1]):
        indices = [index for index, _ in group]
        if label:
            yield Span(label, indices[0] * hop_s, (indices[-1] + 1) * hop_s)
