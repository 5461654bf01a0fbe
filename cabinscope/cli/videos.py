"""How a trip's videos, or its cameras, are given on the command line."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from cabinscope.folders import stems_and_views
from cabinscope.videos import as_views
from cabinscope_core.cameras import Camera, is_url, redacted, with_password
from cabinscope_core.errors import InputError
from cabinscope_core.views import Crop, Side, View, check_names, view_name


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Cameras")


VideoArguments = Annotated[
    list[str],
    typer.Argument(
        metavar="[VIEW=]VIDEO...",
        help="One trip, of one to three views; several files of one view follow each other. Or a folder of trips.",
    ),
]
Values = list[str] | None
CropOption = Annotated[
    Values,
    _option("--crop", "[VIEW=]L,T,R,B", "The part that holds the driver, as fractions: left, top, right, bottom."),
]
RotateOption = Annotated[Values, _option("--rotate", "[VIEW=]DEGREES", "Turn the picture clockwise: 90, 180 or 270.")]
MirrorOption = Annotated[Values, _option("--mirror", "VIEW", "Swap left and right. A video with no name is `cabin`.")]
SideOption = Annotated[
    Values,
    _option("--driver-side", "[VIEW=]left|right", "The driver's side of the picture, if it shows both front seats."),
]
OffsetOption = Annotated[
    Values, _option("--offset", "VIEW=SECONDS", "Move a view later in time, or earlier if negative.")
]
StreamOption = Annotated[Values, _option("--stream", "[VIEW=]NUMBER", "Which video track, in a file with several.")]
PasswordOption = Annotated[
    str | None, _option("--password-env", "NAME", "A variable that holds the cameras' password.")
]


@dataclass(frozen=True)
class Placing:
    """The options that say how each view is to be read."""

    crop: Values = None
    rotate: Values = None
    mirror: Values = None
    offset: Values = None
    stream: Values = None
    driver_side: Values = None

    def views(self, files: Sequence[tuple[str, str | Path]]) -> list[View]:
        chosen = self._by_view([name for name, _ in files])
        return as_views([View(_path(file), name, **chosen[name]) for name, file in files])

    def cameras(self, urls: Sequence[tuple[str, str]], password_env: str | None) -> list[Camera]:
        check_names(names := [name for name, _ in urls])
        if self.stream:
            raise InputError("--stream is for files; a camera's URL names its stream")
        chosen = self._by_view(names)
        return [Camera(with_password(url, password_env), name, **chosen[name]) for name, url in urls]

    def _by_view(self, names: Sequence[str]) -> dict[str, dict[str, Any]]:
        """A value with no view's name is for every view that has none of its own."""
        options: dict[str, tuple[str, Values, Callable[[str], object]]] = {
            "crop": ("--crop", self.crop, read_crop),
            "rotate": ("--rotate", self.rotate, int),
            "mirror": ("--mirror", [f"{name}=1" for name in self.mirror or ()], bool),
            "offset_s": ("--offset", self.offset, float),
            "stream": ("--stream", self.stream, _stream),
            "driver_side": ("--driver-side", self.driver_side, Side.named),
        }
        chosen: dict[str, dict[str, Any]] = {name: {} for name in names}
        for field, (option, values, read) in options.items():
            for name, _, text in sorted(
                (each.rpartition("=") for each in values or ()), key=lambda parts: bool(parts[0])
            ):
                if name and view_name(name) not in chosen:
                    raise InputError(f"unknown view {name} in {option}: this trip has {', '.join(chosen)}")
                try:
                    value = read(text)
                except ValueError:
                    raise InputError(f"{option} {text}: not a number that this option takes") from None
                for each in [view_name(name)] if name else chosen:
                    chosen[each][field] = value
        return chosen


def named(arguments: Sequence[str]) -> list[tuple[str, str]]:
    """Each argument's view, and its file or URL. One that is an existing path is a path, whatever it contains."""
    split = [None if os.path.lexists(each) else re.fullmatch(r"([^=/]+)=(.+)", each, re.DOTALL) for each in arguments]
    if len(arguments) > 1 and not any(split) and all(map(os.path.isfile, arguments)):
        # `trip.*.mp4` gives the views of a trip, not files that follow each other.
        views = [view for _, view in stems_and_views([Path(each) for each in arguments])]
        return list(zip(views, arguments, strict=True))
    return [
        (view_name(parts[1]), parts[2]) if parts else (view_name(""), each)
        for parts, each in zip(split, arguments, strict=True)
    ]


def are_urls(given: Sequence[tuple[str, str]]) -> bool:
    kinds = {is_url(text) and not os.path.lexists(text) for _, text in given}
    if len(kinds) > 1:
        raise InputError("a trip is either files or live cameras, not both")
    return kinds == {True}


def hide_passwords() -> None:
    """Any user of the machine can read a process's arguments, so a URL's password is taken out of them."""
    if any(is_url(each.partition("=")[2]) or is_url(each) for each in sys.argv):
        from setproctitle import setproctitle

        setproctitle(redacted(" ".join(["cabinscope", *(each.replace(" ", "%20") for each in sys.argv[1:])])))


def read_crop(text: str) -> Crop:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise InputError(f"crop {text}: give four fractions, left,top,right,bottom, as in 0.1,0,0.6,0.9") from None
    return Crop(left, top, right, bottom).checked()


def _stream(text: str) -> int:
    return range(1000).index(int(text))


def _path(file: str | Path) -> Path:
    """The shell does not always expand a tilde after `dash=` or `VIDEO=`."""
    if isinstance(file, str) and is_url(file) and not os.path.lexists(file):
        raise InputError("this command takes files; for a live camera, use `analyze` or `camera add`")
    return Path(file if os.path.lexists(file) else os.path.expanduser(file))  # noqa: PTH111
