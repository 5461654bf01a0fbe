"""Commands about live cameras."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, videos
from cabinscope_core.cameras import read_cameras

app = typer.Typer(no_args_is_help=True, help="Add, list and remove the live cameras of a running cluster.")

VehicleArgument = Annotated[str, typer.Argument(metavar="VEHICLE", help="The vehicle's id.")]


@app.command()
def add(
    vehicle: VehicleArgument,
    urls: Annotated[list[str], typer.Argument(metavar="[VIEW=]URL...", help="rtsp://USER@HOST/PATH")],
    driver: given.DriverOption = "",
    password_env: videos.PasswordOption = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    driver_side: videos.SideOption = None,
    ingest: given.IngestOption = None,
) -> None:
    """Add cameras to a vehicle, or replace those with the same names."""
    from cabinscope.client import Client

    cameras = videos.Placing(crop, rotate, mirror, offset, driver_side=driver_side).cameras(
        videos.named(urls), password_env
    )
    with Client(ingest) as client:
        trip = client.add_cameras(vehicle, cameras, driver_id=driver)
    output.say(f"Trip {trip.trip_id} is live, with {', '.join(trip.views)}.")


@app.command()
def load(file: Annotated[Path, typer.Argument(metavar="FILE.toml")], ingest: given.IngestOption = None) -> None:
    """Add the cameras in a settings file. Those that are there already carry on undisturbed."""
    from cabinscope.client import Client

    vehicles = read_cameras(file)
    with Client(ingest) as client:
        for vehicle, (driver, cameras) in vehicles.items():
            client.add_cameras(vehicle, cameras, driver_id=driver)
    output.out.print(f"{len(vehicles)} vehicles are live.")


@app.command("list")
def list_cameras(
    vehicle: given.VehicleOption = "", as_json: given.JsonOption = False, ingest: given.IngestOption = None
) -> None:
    """Print each camera, and whether video is coming from it."""
    from cabinscope.client import Client

    with Client(ingest) as client:
        found = client.cameras(vehicle)
    if as_json:
        print(json.dumps([asdict(each) for each in found]))
    else:
        rows = (
            (each.vehicle_id, each.camera.name, each.camera.url, each.problem or "receiving", each.trip_id)
            for each in found
        )
        output.print_table(("Vehicle", "View", "URL", "State", "Trip"), rows)


@app.command()
def remove(
    vehicle: VehicleArgument,
    views: Annotated[list[str] | None, typer.Argument(metavar="[VIEW]...", help="By default, all of them.")] = None,
    ingest: given.IngestOption = None,
) -> None:
    """Remove a vehicle's cameras, which closes its trip."""
    from cabinscope.client import Client

    with Client(ingest) as client:
        output.say(f"Trip {client.remove_cameras(vehicle, views or ()).trip_id} is closed.")
