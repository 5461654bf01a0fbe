"""Commands that give a cluster trips."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress, videos
from cabinscope.folders import trips_in
from cabinscope_core.errors import CabinscopeError, InputError
from cabinscope_core.results import Result
from cabinscope_core.speed_files import Speeds
from cabinscope_core.views import View

if TYPE_CHECKING:
    from cabinscope.client import Client


def submit(
    sources: videos.VideoArguments,
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    request_id: Annotated[str, typer.Option(metavar="ID", help="Uploads with the same id give one trip.")] = "",
    speed: given.SpeedOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    ingest: given.IngestOption = None,
    localization: given.LocalizationOption = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    stream: videos.StreamOption = None,
    driver_side: videos.SideOption = None,
) -> None:
    """Upload a trip, or a folder of them, to a running cluster, and wait for the result."""
    from cabinscope.client import Client

    style, placing = output.style_of(as_json, as_csv), videos.Placing(crop, rotate, mirror, offset, stream, driver_side)
    with Client(ingest, localization) as client:

        def one(name: str | None, views: Sequence[View]) -> Result:
            own_id = f"{request_id}/{name}" if request_id and name else request_id
            return upload_and_wait(
                client, views, speeds_for(name, speed), vehicle_id=vehicle, driver_id=driver, request_id=own_id
            )

        each_trip(videos.named(sources), placing, one, style, bool(speed))


def speed(
    samples: Annotated[Path, typer.Argument(metavar="FILE.csv", help="With the columns time_s and speed_kmh.")],
    trip: Annotated[str, typer.Option(metavar="ID", help="The trip's id.")],
    ingest: given.IngestOption = None,
    localization: given.LocalizationOption = None,
) -> None:
    """Add speed samples to a trip that a cluster has."""
    from cabinscope.client import Client

    with Client(ingest, localization) as client:
        client.add_speeds(trip, samples)


def upload_and_wait(client: "Client", views: Sequence[View], speeds: Speeds = (), **ids: str) -> Result:
    with progress.bar("Uploading") as advance:
        trip = client.upload(views, speeds=speeds, on_progress=advance, **ids)
    with progress.bar("Analysing") as advance:
        return client.wait(trip.trip_id, on_progress=advance)


def speeds_for(name: str | None, path: Path | None) -> Speeds:
    """For a folder of trips, `path` is a folder too, with NAME.csv for each trip that has samples."""
    if not (path and name):
        return path or ()
    if not path.is_dir():
        raise InputError("for a folder of trips, --speed is a folder with NAME.csv for each")
    return own if (own := path / f"{name.rstrip('/')}.csv").exists() else ()


def each_trip(
    files: Sequence[tuple[str, str]],
    placing: videos.Placing,
    process: Callable[[str | None, Sequence[View]], Result],
    style: output.Style,
    with_speed: bool,
) -> None:
    """Process and print one trip; or each trip of a folder, by name, carrying on past those that fail."""
    if len(files) > 1 or not Path(files[0][1]).is_dir():
        output.print_result(process(None, placing.views(files)), style, with_speed)
        return
    results, failures = {}, {}
    for name, its_files in trips_in(Path(files[0][1])).items():
        try:
            results[name] = process(name, placing.views(its_files))
        except (CabinscopeError, OSError) as error:
            failures[name] = str(error)
    output.print_results(results, failures, style, with_speed)
    if failures:
        listed = "; ".join(f"{name} ({cause})" for name, cause in failures.items())
        raise InputError(f"{len(failures)} of {len(results) + len(failures)} trips failed: {listed}")
