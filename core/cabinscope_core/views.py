"""A trip's cameras: their names, their files, and the part of each picture that matters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from cabinscope_core.errors import InputError, LimitError

DEFAULT_VIEW = "cabin"
MAX_VIEWS = 3
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,39}$"
SMALLEST_CROP = 0.02


class Crop(NamedTuple):
    """Edges as fractions of the upright picture."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def checked(self) -> Self:
        if not all(0 <= edge <= 1 for edge in self) or min(self.width, self.height) < SMALLEST_CROP:
            raise InputError(
                f"crop {','.join(f'{edge:g}' for edge in self)} is not a region of the picture: "
                "give left,top,right,bottom as fractions from 0 to 1, such as 0.1,0,0.6,0.9"
            )
        return self

    def within(self, outer: "Crop") -> "Crop":
        """This part of `outer`, as fractions of the whole picture."""
        return Crop(
            outer.left + self.left * outer.width,
            outer.top + self.top * outer.height,
            outer.left + self.right * outer.width,
            outer.top + self.bottom * outer.height,
        )


WHOLE = Crop()


@dataclass(frozen=True)
class View:
    """One camera's video. `stream` picks among the video streams of a file that has several, from 0."""

    path: Path
    name: str = DEFAULT_VIEW
    crop: Crop = WHOLE
    stream: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))
        object.__setattr__(self, "name", view_name(self.name))
        object.__setattr__(self, "crop", Crop(*self.crop).checked())

    def size_bytes(self) -> int:
        """The size of the file, which must exist and hold something."""
        if not self.path.is_file():
            raise InputError(f"{self.path}: {'not a file' if self.path.exists() else 'no such file'}")
        if not (size := self.path.stat().st_size):
            raise InputError(f"{self.path}: the file is empty")
        return size


def view_name(text: str) -> str:
    """The one spelling of a view's name."""
    name = text.strip().lower() or DEFAULT_VIEW
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{text[:60]!r} is not a view name: use up to 40 letters, digits, _ and -")
    return name


def check_names(names: Sequence[str]) -> None:
    """Refuse a set of views that cannot be one trip."""
    if not names:
        raise InputError("a trip needs at least one video")
    if len(names) > MAX_VIEWS:
        raise LimitError(f"a trip has at most {MAX_VIEWS} views, and this one has {len(names)}")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two videos are both the view {name}: name each, as in dash=a.mp4 rear=b.mp4")
