"""Arguments and options that several commands take, and how videos are read from them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope_core.errors import InputError
from cabinscope_core.views import WHOLE, Crop, View, check_names, view_name

if TYPE_CHECKING:
    from cabinscope_training.datasets import Dataset

VideoArguments = Annotated[
    list[str], typer.Argument(metavar="[VIEW=]VIDEO...", help="One to three videos of one trip.")
]
BundleOption = Annotated[
    str | None, typer.Option("--bundle", metavar="FOLDER", help="The models to use; the starter by default.")
]
CropOption = Annotated[
    list[str] | None,
    typer.Option(
        "--crop",
        metavar="[VIEW=]L,T,R,B",
        help="The part of the picture that holds the driver, as fractions: left, top, right, bottom.",
    ),
]
StreamOption = Annotated[
    list[str] | None,
    typer.Option("--stream", metavar="[VIEW=]NUMBER", help="Which video track to read, in a file with several."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
DriverOption = Annotated[str, typer.Option("--driver", metavar="ID", help="The driver's id.")]
VehicleOption = Annotated[str, typer.Option("--vehicle", metavar="ID", help="The vehicle's id.")]
TripOption = Annotated[str, typer.Option("--trip", metavar="ID", help="Only this trip.")]
LabelOption = Annotated[list[str] | None, typer.Option("--label", help="Only this label; can be repeated.")]
IngestOption = Annotated[
    str | None, typer.Option("--ingest", metavar="HOST:PORT", help="The ingest service, if not the local one.")
]
LocalizationOption = Annotated[
    str | None,
    typer.Option("--localization", metavar="HOST:PORT", help="The localization service, if not the local one."),
]
DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="A folder of recordings with labels.csv.")]
LabelsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The labels, if they are not DATA/labels.csv.")]
BackgroundOption = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The label that is never a segment: normal or driving by default.")
]
TrackOption = Annotated[str | None, typer.Option("--track", help="Which track, if there are several.")]
HoldOutOption = Annotated[list[str] | None, typer.Option(metavar="DRIVER,...", help="Drivers to leave out.")]
FoldOption = Annotated[str | None, typer.Option(metavar="K/N", help="Leave out the Kth of N groups of drivers.")]


def read_dataset(data: Path, labels: Path | None, background: str | None) -> "Dataset":
    from cabinscope_training.datasets import Dataset

    return Dataset.open(data, labels, background)


def listed(values: Sequence[str] | None) -> list[str]:
    """The items of an option that can be repeated, or given with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def picture_path(path: Path | None) -> Path | None:
    """Refuse before the work, not after it."""
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise InputError(f"{path}: a picture's name must end in .png, .svg, .pdf or .jpg")
    return new_file(path)


def new_file(path: Path | None) -> Path | None:
    if path and not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    return path


def read_views(videos: Sequence[str], crops: Sequence[str] | None, streams: Sequence[str] | None) -> list[View]:
    files = [_named_file(argument) for argument in videos]
    names = [name for name, _ in files]
    check_names(names)
    crop_of, stream_of = _by_view(crops or (), names, "--crop"), _by_view(streams or (), names, "--stream")
    return [View(path, name, read_crop(crop_of.get(name)), _stream(stream_of.get(name))) for name, path in files]


def _named_file(argument: str) -> tuple[str, Path]:
    """An argument that is an existing path is a path, whatever it contains."""
    named = None if os.path.lexists(argument) else re.fullmatch(r"([^=/]+)=(.+)", argument, re.DOTALL)
    name, file = named.groups() if named else ("", argument)
    # The shell does not expand a tilde after `dash=` or `VIDEO=` in every case.
    return view_name(name), Path(file if os.path.lexists(file) else os.path.expanduser(file))  # noqa: PTH111


def _by_view(values: Sequence[str], names: Sequence[str], option: str) -> dict[str, str]:
    """A value with no view's name is for every view that has none of its own."""
    chosen: dict[str, str] = {}
    for name, _, value in sorted((each.rpartition("=") for each in values), key=lambda parts: bool(parts[0])):
        if name and view_name(name) not in names:
            raise InputError(f"unknown view {name} in {option}: this trip has {', '.join(names)}")
        chosen |= dict.fromkeys([view_name(name)] if name else names, value)
    return chosen


def read_crop(text: str | None) -> Crop:
    if text is None:
        return WHOLE
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise InputError(f"crop {text}: give four fractions, left,top,right,bottom, as in 0.1,0,0.6,0.9") from None
    return Crop(left, top, right, bottom).checked()


def _stream(text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"[0-9]{1,3}", text):
        raise InputError(f"--stream {text}: give the number of a video track, from 0")
    return None if text is None else int(text)
