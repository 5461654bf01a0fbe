"""The forms in which Python callers can give a trip's videos."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cabinscope_core.views import View, check_names

File = str | os.PathLike[str]
Videos = File | View | Mapping[str, File | Sequence[File]] | Sequence[File | View]
"""One file, files by view name, or `View`s, which can carry a crop. Several files of one view follow each other."""


def as_views(videos: Videos) -> list[View]:
    if isinstance(videos, Mapping):
        parts = [View(Path(file), name) for name, files in videos.items() for file in _listed(files)]
    else:
        given = [videos] if isinstance(videos, str | os.PathLike | View) else videos
        parts = [each if isinstance(each, View) else View(Path(each)) for each in given]
    paths: dict[str, list[Path]] = {}
    firsts: dict[str, View] = {}
    for part in parts:
        firsts.setdefault(part.name, part)
        paths.setdefault(part.name, []).extend(part.paths)
    check_names(list(firsts))
    return [replace(first, later=tuple(paths[name][1:])) for name, first in firsts.items()]


def _listed(files: File | Sequence[File]) -> Sequence[File]:
    return [files] if isinstance(files, str | os.PathLike) else files
