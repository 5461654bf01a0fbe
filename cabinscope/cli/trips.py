"""Commands about trips and their segments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output
from cabinscope_core.results import Result, SegmentFilter
from cabinscope_core.views import View
from cabinscope_core.windows import Fused

if TYPE_CHECKING:
    from cabinscope.client import Client
    from cabinscope_core.bundle import Bundle


def analyze(
    videos: given.VideoArguments,
    bundle: given.BundleOption = None,
    crop: given.CropOption = None,
    stream: given.StreamOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    save_scores: Annotated[
        Path | None, typer.Option(metavar="FILE.npz|FOLDER", help="Keep the scores, for `localize` and `fit`.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", callback=given.picture_path, help="Draw the time line.")
    ] = None,
) -> None:
    """Find the driver's activities in one trip, in this process."""
    from cabinscope.analysis import Analyzer

    style, views = output.style_of(as_json, as_csv), given.read_views(videos, crop, stream)
    if save_scores and save_scores.suffix.lower() != ".npz":
        save_scores /= f"{views[0].path.stem.removesuffix(f'.{views[0].name}')}.npz"
    analyzer = Analyzer(bundle)
    windows: list[Fused] = []
    with output.progress("Analysing") as advance:
        result = analyzer.analyze(views, advance, windows.append if save_scores or plot else None)
    output.print_result(result, style)
    _keep(analyzer.bundle, windows, result, save_scores, plot)


def submit(
    videos: given.VideoArguments,
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    crop: given.CropOption = None,
    stream: given.StreamOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    ingest: given.IngestOption = None,
    localization: given.LocalizationOption = None,
) -> None:
    """Upload one trip to a running cluster and wait for its result."""
    from cabinscope.client import Client

    style, views = output.style_of(as_json, as_csv), given.read_views(videos, crop, stream)
    with Client(ingest, localization) as client:
        output.print_result(upload_and_wait(client, views, vehicle, driver), style)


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


def upload_and_wait(client: "Client", views: Sequence[View], vehicle: str = "", driver: str = "") -> Result:
    with output.progress("Uploading") as advance:
        trip = client.upload(views, vehicle_id=vehicle, driver_id=driver, on_progress=advance)
    with output.progress("Analysing") as advance:
        return client.wait(trip.trip_id, on_progress=advance)


def _keep(bundle: "Bundle", windows: Sequence[Fused], result: Result, scores: Path | None, plot: Path | None) -> None:
    """With several tracks, each gets its own files, as NAME.TRACK.SUFFIX."""
    for name, track in bundle.tracks.items():
        own, infix = [window for window in windows if window.track == name], f".{name}" * (len(bundle.tracks) > 1)
        if scores:
            from cabinscope_core.score_files import ScoreFile

            scores.parent.mkdir(parents=True, exist_ok=True)
            ScoreFile.of(track, own, result.duration_s).save(scores.with_stem(scores.stem + infix))
        if plot:
            from cabinscope_training.plots import timeline

            timeline(track.labelling, own, result.of_track(name), None, plot.with_stem(plot.stem + infix))
