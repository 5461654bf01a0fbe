"""Arguments and options that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope_core.errors import InputError, UnauthenticatedError
from cabinscope_core.settings import Settings

if TYPE_CHECKING:
    from cabinscope_core.bundle import Bundle
    from cabinscope_training.datasets import Dataset

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")

BundleOption = Annotated[
    str | None, typer.Option("--bundle", metavar="FOLDER", help="The models to use; the starter by default.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
DriverOption = Annotated[str, typer.Option("--driver", metavar="ID", help="The driver's id.")]
VehicleOption = Annotated[str, typer.Option("--vehicle", metavar="ID", help="The vehicle's id.")]
TripOption = Annotated[str, typer.Option("--trip", metavar="ID", help="The trip's id.")]
TenantOption = Annotated[str | None, typer.Option(help="By default that of CABINSCOPE_TOKEN, or else `default`.")]
SpeedOption = Annotated[Path | None, typer.Option("--speed", metavar="FILE.csv", help="The trip's speed samples.")]
IngestOption = Annotated[
    str | None, typer.Option("--ingest", metavar="HOST:PORT", help="The ingest service, if not the local one.")
]
LocalizationOption = Annotated[
    str | None,
    typer.Option("--localization", metavar="HOST:PORT", help="The localization service, if not the local one."),
]
DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="A folder of recordings with labels.csv.")]
FolderOption = Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder.")]
LabelsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The labels, if they are not DATA/labels.csv.")]
BackgroundOption = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The label that is never a segment: normal or driving by default.")
]
TrackOption = Annotated[str | None, typer.Option("--track", help="Which track, if there are several.")]
HoldOutOption = Annotated[list[str] | None, typer.Option(metavar="DRIVER,...", help="Drivers to leave out.")]
FoldOption = Annotated[str | None, typer.Option(metavar="K/N", help="Leave out the Kth of N groups of drivers.")]


def read_dataset(
    data: Path, labels: Path | None, background: str | None, track: str | None, bundles: "Sequence[Bundle]" = ()
) -> "Dataset":
    """Where the labels have several tracks, it reads the one that is named, or else one that the bundles have."""
    from cabinscope_training.datasets import Dataset

    tracks = [track] if track else [name for bundle in bundles for name in bundle.tracks]
    return Dataset.open(data, labels, background, tracks=tracks)


def tenant_here(settings: Settings, named: str | None) -> str:
    """For a command that works on the cluster's database, and not through its API."""
    from cabinscope_core.access import DEFAULT_TENANT
    from cabinscope_core.database import Database, tokens

    if not settings.has_database:
        raise InputError(f"no cluster has run in {settings.home}: run this where the cluster's settings are")
    if named or not settings.token:
        return named or DEFAULT_TENANT
    with Database(settings).reading() as db:
        if not (grant := tokens.grant_of(db, settings.token.strip())):
            raise UnauthenticatedError("the token is unknown or revoked")
    return grant.tenant


def listed(values: Sequence[str] | None) -> list[str]:
    """The items of an option that can be repeated, or given with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def picture_path(path: Path | None) -> Path | None:
    """Refuse before the work, not after it."""
    if path and path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in .png, .svg, .pdf or .jpg")
    return new_file(path)


def new_file(path: Path | None) -> Path | None:
    if path and not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    return path
