"""`cabinscope erase`: through a running cluster, or in the home folder of one that is down."""

import json
import sys
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output
from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.results import Receipt, plain
from cabinscope_core.settings import Settings, is_loopback


def erase(
    driver: given.DriverOption = "",
    vehicle: given.VehicleOption = "",
    trip: given.TripOption = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: given.JsonOption = False,
    ingest: given.IngestOption = None,
) -> None:
    """Remove the video, scores, segments and queued work of a driver, a vehicle or a trip, for good."""
    from cabinscope.client import Client

    named = [(kind, name) for kind, name in (("driver", driver), ("vehicle", vehicle), ("trip", trip)) if name]
    if len(named) != 1:
        raise InputError("give one of --driver, --vehicle and --trip")
    ((kind, name),), settings = named, Settings.from_environment()
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Erase the {kind} {name} for good?", err=True))):
        raise InputError("nothing was erased; --yes confirms it")
    try:
        with Client(ingest) as client:
            receipt = client.erase(driver_id=driver, vehicle_id=vehicle, trip_id=trip)
    except UnavailableError:
        if ingest or not settings.has_database:
            raise
        receipt = _here(settings, f"{kind}_id", name)
    if as_json:
        print(json.dumps(plain(receipt)))
    else:
        _print(receipt, f"the {kind} {name}")


def _here(settings: Settings, column: str, value: str) -> Receipt:
    from cabinscope_core.bus import Bus
    from cabinscope_core.database import Database
    from cabinscope_ingest.erasing import Eraser

    tenant = given.tenant_here(settings, None)
    output.notes.print(
        f"No cluster answers. Erasing in its database and storage, for the tenant {tenant}.", soft_wrap=True
    )
    # A cluster's own Redis keeps nothing once it has stopped.
    bus = Bus(settings) if settings.redis_url or not is_loopback(settings.redis_host) else None
    return Eraser(settings, Database(settings), bus).erase(tenant, column, value)


def _print(receipt: Receipt, subject: str) -> None:
    if receipt.trip_ids:
        trips, segments = output.counted(len(receipt.trip_ids), "trip"), output.counted(receipt.segments, "segment")
        output.say(f"Erased {subject} at {receipt.erased_at:%Y-%m-%d %H:%M:%S} UTC: {trips}, with {segments}.")
    else:
        output.say(f"No trip was erased: nothing is stored of {subject}. An id must match exactly.")
    for heading, items in (
        ("Trips:", receipt.trip_ids),
        ("Cameras were removed from:", receipt.disconnected_vehicles),
        ("These exports hold some of the video. Delete them:", receipt.exports),
        ("These bundles learnt from it. Train them again without it:", receipt.bundles),
    ):
        if items:
            output.say("\n  ".join([heading, *items]))
