"""Pictures of results."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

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
