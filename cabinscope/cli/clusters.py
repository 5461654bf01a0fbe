"""Commands that run a cluster, or one part of it."""

import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output
from cabinscope.cli.trips import upload_and_wait
from cabinscope.cluster import roles
from cabinscope_core.settings import Settings

TEND_EVERY_S = 0.2


def up(bundle: given.BundleOption = None) -> None:
    """Run the whole cluster on this machine, on loopback, until Ctrl-C or SIGTERM."""
    from cabinscope.cluster.supervisor import Cluster

    with ExitStack() as stack:
        with output.progress("Starting the cluster"):
            cluster = stack.enter_context(Cluster(Settings.from_environment(bundle=bundle)))
        # From here on a signal is the normal way out, and a second one must not cut the shutdown short.
        received: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda which, _: received.append(which))
        metrics = ",".join(str(getattr(cluster.settings, f"{role}_metrics_port")) for role in reversed(roles.SERVICES))
        ingest, localization = cluster.addresses
        print(f"ready ingest={ingest} localization={localization} metrics={metrics}", flush=True)
        while not received:
            cluster.revive()
            time.sleep(TEND_EVERY_S)


def demo(
    videos: given.VideoArguments,
    bundle: given.BundleOption = None,
    crop: given.CropOption = None,
    stream: given.StreamOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
) -> None:
    """Start a cluster, send one trip through it, print the result, and stop. Nothing is kept."""
    from cabinscope.client import Client
    from cabinscope.cluster.supervisor import Cluster
    from cabinscope_core.bundle import Bundle
    from cabinscope_ingest.cutting import inspect

    style, views = output.style_of(as_json, as_csv), given.read_views(videos, crop, stream)
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="cabinscope-"))
        settings = Settings.from_environment(home=home, bundle=bundle)
        inspect(views, Bundle.open(settings.bundle).manifest)
        output.notes.print("Starting Redis, TorchServe and the four services.")
        with output.progress("Starting the cluster"):
            cluster = stack.enter_context(Cluster(settings, any_ports=True))
        pool = stack.enter_context(ThreadPoolExecutor(1))
        submission = pool.submit(upload_and_wait, stack.enter_context(Client(*cluster.addresses)), views)
        while wait([submission], TEND_EVERY_S).not_done:
            cluster.revive()
        output.print_result(submission.result(), style)


def serve(role: Annotated[roles.Role, typer.Argument(help="The process to run.")]) -> None:
    """Run one process of a cluster, as `up` and the containers do. Settings come from the environment."""
    roles.serve(role, Settings.from_environment())
