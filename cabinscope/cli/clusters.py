"""Commands that run a cluster, or one part of it."""

import signal
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import progress
from cabinscope.cluster import roles
from cabinscope_core.cameras import read_cameras
from cabinscope_core.processes import end_with
from cabinscope_core.settings import Settings

TEND_EVERY_S = 0.2


def up(
    bundle: given.BundleOption = None,
    cameras: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Live cameras to add at the start.")] = None,
    host: Annotated[
        str | None, typer.Option(help="Where the API listens. Beyond loopback it needs tokens and TLS.")
    ] = None,
) -> None:
    """Run the whole cluster on this machine, until Ctrl-C or SIGTERM."""
    from cabinscope.client import Client
    from cabinscope.cluster.supervisor import Cluster

    vehicles = read_cameras(cameras) if cameras else {}
    with ExitStack() as stack:
        with progress.bar("Starting the cluster"):
            cluster = stack.enter_context(Cluster(Settings.from_environment(bundle=bundle, api_host=host)))
        for vehicle, (driver, its_cameras) in vehicles.items():
            with Client(*cluster.addresses) as client:
                client.add_cameras(vehicle, its_cameras, driver_id=driver)
        # From here on a signal is the normal way out, and a second one must not cut the shutdown short.
        received: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda which, _: received.append(which))
        metrics = ",".join(str(getattr(cluster.settings, f"{role}_metrics_port")) for role in reversed(roles.SERVICES))
        ingest, localization = cluster.addresses
        addresses = f"ingest={ingest} localization={localization} metrics={metrics}"
        print(f"ready {addresses} bundle={cluster.bundle.id} review={cluster.page}", flush=True)
        while not received:
            cluster.revive()
            time.sleep(TEND_EVERY_S)


def serve(
    role: Annotated[roles.Role, typer.Argument(help="The process to run.")],
    parent: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run one process of a cluster, as `up` and the containers do. Settings come from the environment."""
    if parent:
        end_with(parent)
    roles.serve(role, Settings.from_environment())
