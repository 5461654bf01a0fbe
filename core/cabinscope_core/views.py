"""A trip's cameras: their names, their files, and the part of each picture that matters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.files import visible_files

DEFAULT_VIEW = "cabin"
MAX_VIEWS = 3
MAX_FILES = 3000
MAX_DURATION_S = 24 * 3600
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,39}$"
SMALLEST_CROP = 0.02

_VIDEO_SUFFIX = re.compile(r"\.(3gp|asf|avi|dav|flv|h?26[45]|hevc|m2ts|m4v|mkv|mov|mp4|mpe?g|m?ts|webm|wmv)", re.I)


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


class Side(StrEnum):
    """A side of the upright picture, after any mirroring."""

    LEFT = "left"
    RIGHT = "right"

    @classmethod
    def named(cls, text: str) -> Self:
        try:
            return cls(text.strip().lower())
        except ValueError:
            raise InputError(f"the driver's side of the picture is left or right, not {text[:40]!r}") from None


@dataclass(frozen=True, kw_only=True)
class Placement:
    """How a camera's picture is made upright, cropped and timed: rotated clockwise, then mirrored, then cropped.

    `driver_side` says on which side of that picture the driver sits, for a camera that sees both front seats.
    """

    rotate: int = 0
    mirror: bool = False
    crop: Crop = WHOLE
    offset_s: float | None = None
    driver_side: Side | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "crop", Crop(*self.crop).checked())
        if self.driver_side is not None:
            object.__setattr__(self, "driver_side", Side.named(self.driver_side))
        if self.rotate not in range(-270, 360, 90):
            raise InputError(f"a picture can be rotated by 90, 180 or 270 degrees, not {self.rotate}")
        if not abs(self.offset_s or 0) <= MAX_DURATION_S:
            raise InputError(f"an offset of {self.offset_s} s is longer than a trip can be")


@dataclass(frozen=True)
class View(Placement):
    """One camera's video: a file, and any `later` files that carry on from it.

    `stream` picks among the video streams of a file that has several, from 0.
    """

    path: Path
    name: str = DEFAULT_VIEW
    later: tuple[Path, ...] = field(default=(), kw_only=True)
    stream: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "path", Path(self.path))
        object.__setattr__(self, "later", tuple(map(Path, self.later)))
        object.__setattr__(self, "name", view_name(self.name))
        check_file_count(self.name, len(self.paths))

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.path, *self.later


def size_of(path: Path) -> int:
    """The size of a file, which must exist and hold something."""
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if not (size := path.stat().st_size):
        raise InputError(f"{path}: the file is empty")
    return size


def check_file_count(view: str, count: int) -> None:
    if count > MAX_FILES:
        raise LimitError(f"view {view}: {count} files are past the limit of {MAX_FILES}")


def video_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if _VIDEO_SUFFIX.fullmatch(path.suffix)]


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
            raise InputError(f"two cameras are both the view {name}: name each, as in dash=URL rear=URL")
