"""The forms in which Python callers can give a trip's videos."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from cabinscope_core.views import View, check_names

File = str | os.PathLike[str]
Videos = File | View | Mapping[str, File] | Sequence[View]
"""One file, files by view name, or `View`s, which can also carry a crop."""


def as_views(videos: Videos) -> list[View]:
    if isinstance(videos, Mapping):
        views = [View(Path(file), name) for name, file in videos.items()]
    else:
        given = [videos] if isinstance(videos, str | os.PathLike | View) else videos
        views = [each if isinstance(each, View) else View(Path(each)) for each in given]
    check_names([view.name for view in views])
    return views
