"""Commands about trips and their segments."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, videos
from cabinscope.folders import trips_in
from cabinscope_core.errors import CabinscopeError, InputError
from cabinscope_core.results import Result, SegmentFilter
from cabinscope_core.views import View

if TYPE_CHECKING:
    from cabinscope.client import Client


def submit(
    sources: videos.VideoArguments,
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    request_id: Annotated[str, typer.Option(metavar="ID", help="Uploads with the same id give one trip.")] = "",
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    ingest: given.IngestOption = None,
    localization: given.LocalizationOption = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    stream: videos.StreamOption = None,
) -> None:
    """Upload a trip, or a folder of them, to a running cluster, and wait for the result."""
    from cabinscope.client import Client

    style, placing = output.style_of(as_json, as_csv), videos.Placing(crop, rotate, mirror, offset, stream)
    with Client(ingest, localization) as client:

        def one(name: str | None, views: Sequence[View]) -> Result:
            own_id = f"{request_id}/{name}" if request_id and name else request_id
            return upload_and_wait(client, views, vehicle_id=vehicle, driver_id=driver, request_id=own_id)

        each_trip(videos.named(sources), placing, one, style)


def watch(
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    trip: given.TripOption = "",
    label: given.LabelOption = None,
    cursor: Annotated[str, typer.Option(help="Resume after the event with this cursor.")] = "",
    from_start: Annotated[bool, typer.Option("--from-start", help="Begin at the oldest stored event.")] = False,
    as_json: given.JsonOption = False,
    localization: given.LocalizationOption = None,
) -> None:
    """Print segments as they start, end or are withdrawn."""
    from cabinscope.client import Client

    wanted = SegmentFilter(trip, vehicle, driver, labels=tuple(label or ()))
    with Client(localization=localization) as client:
        events = client.watch(wanted, cursor=cursor, from_start=from_start)
        output.notes.print("Watching. Ctrl-C stops.")
        for event in events:
            output.print_event(event, as_json)


def segments(
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    trip: given.TripOption = "",
    label: given.LabelOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    localization: given.LocalizationOption = None,
) -> None:
    """List the segments that a running cluster has stored."""
    from cabinscope.client import Client

    style, wanted = (output.style_of(as_json, as_csv), SegmentFilter(trip, vehicle, driver, labels=tuple(label or ())))
    with Client(localization=localization) as client:
        output.print_segments(client.segments(wanted), style)


def upload_and_wait(client: "Client", views: Sequence[View], **ids: str) -> Result:
    with output.progress("Uploading") as advance:
        trip = client.upload(views, on_progress=advance, **ids)
    with output.progress("Analysing") as advance:
        return client.wait(trip.trip_id, on_progress=advance)


def each_trip(
    files: Sequence[tuple[str, str]],
    placing: videos.Placing,
    process: Callable[[str | None, Sequence[View]], Result],
    style: output.Style,
) -> None:
    """Process and print one trip; or each trip of a folder, by name, carrying on past those that fail."""
    if len(files) > 1 or not Path(files[0][1]).is_dir():
        output.print_result(process(None, placing.views(files)), style)
        return
    results, failures = {}, {}
    for name, its_files in trips_in(Path(files[0][1])).items():
        try:
            results[name] = process(name, placing.views(its_files))
        except (CabinscopeError, OSError) as error:
            failures[name] = str(error)
    output.print_results(results, failures, style)
    if failures:
        listed = "; ".join(f"{name} ({cause})" for name, cause in failures.items())
        raise InputError(f"{len(failures)} of {len(results) + len(failures)} trips failed: {listed}")
