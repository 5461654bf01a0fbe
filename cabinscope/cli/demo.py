"""The whole product in one command: a cluster, a trip, and its result."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress, videos
from cabinscope.cli.clusters import TEND_EVERY_S
from cabinscope.cli.trips import upload_and_wait
from cabinscope_core.results import Result
from cabinscope_core.settings import Settings
from cabinscope_core.views import View

DEMO_SEED = 1000
"""The simulated bundle was trained on the drivers with the first few seeds."""


def demo(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[[VIEW=]VIDEO]...", help="With none, a simulated trip.")
    ] = None,
    bundle: given.BundleOption = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    stream: videos.StreamOption = None,
    driver_side: videos.SideOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
) -> None:
    """Start a cluster, send one trip through it, print the result, and stop. Nothing is kept."""
    style = output.style_of(as_json, as_csv)
    with tempfile.TemporaryDirectory(prefix="cabinscope-") as home:
        if sources:
            settings = _apart(home, bundle)
            views = videos.Placing(crop, rotate, mirror, offset, stream, driver_side).views(videos.named(sources))
            output.print_result(_through_a_cluster(views, settings), style)
        else:
            _simulated_demo(_apart(home, bundle or "simulated"), style)


def _apart(home: str, bundle: str | None) -> Settings:
    """Settings that share nothing with a real cluster's but the models."""
    real = Settings.from_environment(bundle=bundle)
    return Settings(
        home=Path(home), cache=real.cache, bundle=real.bundle, device=real.device, max_upload_gb=real.max_upload_gb
    )


def _simulated_demo(settings: Settings, style: output.Style) -> None:
    from cabinscope_training.datasets import Dataset
    from cabinscope_training.simulator.trips import LABEL_FILES, simulate

    (output.out if style == "table" else output.notes).print(
        "This is a simulation: a drawn cabin, and small DS3D and VideoMAE models trained on other drawn drivers.\n"
        "It says nothing of accuracy on real video. For that: make run VIDEO=FILE",
        soft_wrap=True,
    )
    folder = Path(settings.home, "simulated")
    simulate(folder, [DEMO_SEED])
    truth = {track: Dataset.open(folder, folder / name) for track, name in LABEL_FILES.items()}
    result = _through_a_cluster(truth["distraction"].recordings[0].views, settings)
    if style != "table":
        output.print_result(result, style)
        return
    rows = []
    for track, dataset in truth.items():
        unmatched = [segment for segment in result.segments if segment.track == track]
        for true in (span for span in dataset.recordings[0].spans if span.label != dataset.background):
            found = next((each for each in unmatched if each.start_s < true.end_s and true.start_s < each.end_s), None)
            rows.append((track, *output.span_cells(true), *(output.span_cells(found) if found else ("", "missed"))))
            unmatched = [each for each in unmatched if each is not found]
        rows += [(track, "", "nothing", *output.span_cells(each)) for each in unmatched]
    output.print_table(("Track", "Truth", "", "Found", ""), rows)
    output.say(output.summary(result))


def _through_a_cluster(views: Sequence[View], settings: Settings) -> Result:
    from cabinscope.client import Client
    from cabinscope.cluster.supervisor import Cluster
    from cabinscope_core.bundle import Bundle
    from cabinscope_ingest.cutting import inspect

    inspect(views, Bundle.open(settings.bundle).manifest)
    output.notes.print("Starting Redis, TorchServe and the four services.")
    with ExitStack() as stack:
        with progress.bar("Starting the cluster"):
            cluster = stack.enter_context(Cluster(settings, any_ports=True, page=False))
        pool = stack.enter_context(ThreadPoolExecutor(1))
        submission = pool.submit(
            upload_and_wait, stack.enter_context(Client(*cluster.addresses, settings=settings)), views
        )
        while wait([submission], TEND_EVERY_S).not_done:
            cluster.revive()
        return submission.result()
