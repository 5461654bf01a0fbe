"""Draws previews: for each view a row with the whole picture, then what each model gets of it."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle

from cabinscope.previewing import ViewPreview
from cabinscope_core.windows import Pixels

_PANEL_INCHES = 3.6


def draw(previews: Sequence[ViewPreview], path: Path) -> None:
    columns = 2 + max(len(view.feeds) for view in previews)  # The whole picture takes two.
    figure = Figure((_PANEL_INCHES * columns, 1.4 * _PANEL_INCHES * len(previews)), layout="constrained")
    for row, view in zip(figure.subfigures(len(previews), squeeze=False)[:, 0], previews, strict=True):
        _draw_view(row, view, columns)
    figure.savefig(path)


def _draw_view(row: SubFigure, view: ViewPreview, columns: int) -> None:
    grid = row.add_gridspec(1, columns)
    whole = _panel(row.add_subplot(grid[0, :2]), f"View {view.name}, at {view.time_s:g} s", view.picture, "black")
    for index, feed in enumerate(view.feeds):
        colour = f"C{index}"
        title = f"{feed.title}\nunusable: {feed.fault}" if feed.fault else feed.title
        _panel(row.add_subplot(grid[0, 2 + index]), title, feed.picture, colour)
        if view.picture is not None and feed.picture is not None:
            corner, size = (feed.crop.left, 1 - feed.crop.bottom), (feed.crop.width, feed.crop.height)
            whole.add_patch(Rectangle(corner, *size, transform=whole.transAxes, fill=False, color=colour, linewidth=3))
    lines = [line for note in (*view.problems, *view.remarks) for line in textwrap.wrap(note, 40 * columns)]
    row.supxlabel("\n".join(lines), color="firebrick" if view.problems else "black", fontsize=11, parse_math=False)


def _panel(axes: Axes, title: str, picture: Pixels | None, colour: str) -> Axes:
    axes.set_title(title, color=colour, parse_math=False)
    axes.set(xticks=[], yticks=[], facecolor="lightgrey", aspect="equal")
    if picture is not None:
        axes.imshow(picture)
    return axes
