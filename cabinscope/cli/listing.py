"""Commands that show what a cluster has found."""

import json
from collections.abc import Sequence
from typing import Annotated, cast

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output
from cabinscope_core.results import SegmentEvent, SegmentFilter, TripSegment, Verdict, plain

Labels = Annotated[list[str] | None, typer.Option("--label", help="Only this label; can be repeated.")]
Verdicts = Annotated[list[str] | None, typer.Option("--verdict", help="unreviewed, confirmed or dismissed.")]
MinDuration = Annotated[float, typer.Option(metavar="SECONDS", help="Only segments that last this long.")]
MinConfidence = Annotated[float, typer.Option(metavar="0..1", help="Only segments that are this sure.")]
MinSpeed = Annotated[float, typer.Option(metavar="KM/H", help="Only segments at this speed, or at an unknown one.")]

_SEGMENT_COLUMNS = (
    *("trip_id", "vehicle_id", "driver_id", "track", "label", "start_s", "end_s", "confidence"),
    *("start_time", "end_time", "top_speed_kmh", "verdict", "segment_id"),
)


def watch(
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    trip: given.TripOption = "",
    label: Labels = None,
    min_duration: MinDuration = 0,
    min_confidence: MinConfidence = 0,
    min_speed: MinSpeed = 0,
    cursor: Annotated[str, typer.Option(help="Resume after the event with this cursor.")] = "",
    from_start: Annotated[bool, typer.Option("--from-start", help="Begin at the oldest stored event.")] = False,
    reviews: Annotated[bool, typer.Option("--reviews", help="Print verdicts too.")] = False,
    as_json: given.JsonOption = False,
    localization: given.LocalizationOption = None,
) -> None:
    """Print segments as they start, end or are withdrawn."""
    from cabinscope.client import Client

    wanted = _filter(trip, vehicle, driver, label, None, min_duration, min_confidence, min_speed)
    with Client(localization=localization) as client:
        events = client.watch(wanted, cursor=cursor, from_start=from_start, reviews=reviews)
        output.notes.print("Watching. Ctrl-C stops.")
        for event in events:
            print(json.dumps(_flat(event)) if as_json else _line(event), flush=True)


def segments(
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    trip: given.TripOption = "",
    label: Labels = None,
    verdict: Verdicts = None,
    min_duration: MinDuration = 0,
    min_confidence: MinConfidence = 0,
    min_speed: MinSpeed = 0,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    localization: given.LocalizationOption = None,
) -> None:
    """List the segments that a running cluster has stored."""
    from cabinscope.client import Client

    style = output.style_of(as_json, as_csv)
    with Client(localization=localization) as client:
        found = client.segments(_filter(trip, vehicle, driver, label, verdict, min_duration, min_confidence, min_speed))
        if style == "table":
            rows = ((each.trip_id, each.vehicle_id, each.driver_id, *output.table_row(each.segment)) for each in found)
            output.print_table(("Trip", "Vehicle", "Driver", *output.TABLE_HEADINGS), rows)
        else:
            output.print_records(map(_flat, found), _SEGMENT_COLUMNS, style)


def trips(
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    localization: given.LocalizationOption = None,
) -> None:
    """List the trips that a running cluster has stored, newest first."""
    from cabinscope.client import Client

    style = output.style_of(as_json, as_csv)
    with Client(localization=localization) as client:
        found = client.trips(SegmentFilter("", vehicle, driver))
        if style == "table":
            rows = (
                (
                    *(each.trip_id, each.vehicle_id, each.driver_id, f"{each.created_at.astimezone():%Y-%m-%d %H:%M}"),
                    *(output.clock(max(each.duration_s, each.processed_s)), each.status),
                )
                for each in found
            )
            output.print_table(("Trip", "Vehicle", "Driver", "Created", "Length", "Status"), rows)
        else:
            columns = ("trip_id", "vehicle_id", "driver_id", "created_at", "duration_s", "status", "live")
            output.print_records(map(plain, found), columns, style)


def _filter(
    trip: str,
    vehicle: str,
    driver: str,
    labels: Sequence[str] | None,
    verdicts: Sequence[str] | None,
    duration_s: float,
    confidence: float,
    speed_kmh: float,
) -> SegmentFilter:
    return SegmentFilter(
        trip,
        vehicle,
        driver,
        labels=tuple(given.listed(labels)),
        verdicts=cast(tuple[Verdict, ...], tuple(given.listed(verdicts))),  # The client checks them.
        min_duration_s=duration_s,
        min_confidence=confidence,
        min_speed_kmh=speed_kmh,
    )


def _flat(found: TripSegment) -> dict[str, object]:
    fields = plain(found)
    segment = fields.pop("segment")
    return {**fields, **segment, "verdict": found.segment.verdict}


def _line(event: SegmentEvent) -> str:
    segment = event.segment
    owners = (("trip", event.trip_id), ("vehicle", event.vehicle_id), ("driver", event.driver_id))
    whose = "  ".join(f"{role} {name}" for role, name in owners if name)
    span, _ = output.span_cells(segment)
    if event.start_time:
        span += f" (from {event.start_time.astimezone():%Y-%m-%d %H:%M:%S})"
    return f"{event.kind:<9}  {output.activity(segment)}  {span}  {segment.confidence:.0%}  {whose}"
