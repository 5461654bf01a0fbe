"""A folder of trips.

Each video at its top is a trip, and `NAME.VIEW.mp4` files are the views of one. Each subfolder is one trip too: its
videos, in order of name, are a dashcam's consecutive files, which can end in `.VIEW` in the same way.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cabinscope_core.errors import InputError
from cabinscope_core.views import DEFAULT_VIEW, video_files

_USUAL_VIEWS = (DEFAULT_VIEW, "dash", "rear", "right")

Files = list[tuple[str, Path]]
"""A trip's files in order, each with its view's name."""


def trips_in(folder: Path) -> dict[str, Files]:
    paths = sorted(video_files(folder), key=_natural)
    trips: dict[str, Files] = {}
    for path, (stem, view) in zip(paths, stems_and_views(paths), strict=True):
        top, *below = path.relative_to(folder).parts
        name = f"{top}/" if below else stem
        if not below and view in dict(trips.get(name, ())):
            name = path.name  # drive.mov and drive.mp4 are two trips.
        trips.setdefault(name, []).append((view, path))
    if not trips:
        raise InputError(f"{folder}: there is no video in this folder")
    return trips


def stems_and_views(paths: Sequence[Path]) -> list[tuple[str, str]]:
    """What follows a dot is a view if it is a usual name of one, or a word that tells two files apart."""
    split = [re.fullmatch(r"(.+)\.([a-z][a-z_-]{0,39})", path.stem, re.IGNORECASE) for path in paths]
    shared = Counter((path.parent, parts[1]) for path, parts in zip(paths, split, strict=True) if parts)
    return [
        (parts[1], parts[2].lower())
        if parts and (parts[2].lower() in _USUAL_VIEWS or shared[path.parent, parts[1]] > 1)
        else (path.stem, DEFAULT_VIEW)
        for path, parts in zip(paths, split, strict=True)
    ]


def _natural(path: Path) -> list[tuple[int, str]]:
    """So that 9 comes before 10."""
    return [(int(part), "") if part.isdecimal() else (-1, part.casefold()) for part in re.split(r"(\d+)", str(path))]
