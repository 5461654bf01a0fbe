"""Commands about bundles."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress

if TYPE_CHECKING:
    from cabinscope_training.speeding import Check

app = typer.Typer(no_args_is_help=True, help="Look into, copy, combine, speed up and roll out bundles.")

BundleArgument = Annotated[str, typer.Argument(metavar="BUNDLE", help="A bundle's folder, or `starter`.")]


@app.command()
def show(bundle: BundleArgument = "starter") -> None:
    """Print a bundle's id, licence, tracks and labels."""
    from cabinscope_core.bundle import Bundle

    opened = Bundle.open(bundle)
    output.out.print(f"{opened.manifest.name}, id {opened.id}, licence {opened.manifest.licence}")
    rows = ((name, ", ".join(track.models), ", ".join(track.labels)) for name, track in opened.tracks.items())
    output.print_table(("Track", "Models", "Labels"), rows)


@app.command()
def copy(bundle: BundleArgument, folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy a bundle, so as to edit it."""
    from cabinscope_core.bundle import MANIFEST, Bundle

    Bundle.open(bundle).copy_to(folder)
    output.notes.print(f"Edit {folder / MANIFEST}, then pass --bundle {folder}", soft_wrap=True)


@app.command()
def combine(
    bundles: Annotated[
        list[str], typer.Argument(metavar="BUNDLE...", help="Bundles whose tracks have different names.")
    ],
    folder: given.FolderOption,
) -> None:
    """Make one bundle with the tracks of several."""
    from cabinscope_core import bundle

    combined = bundle.combine([bundle.Bundle.open(each) for each in bundles], folder)
    output.say(f"Wrote {folder}, with the tracks {', '.join(combined.tracks)}.")


@app.command("speed-up")
def speed_up(
    bundle: BundleArgument,
    data: given.DataArgument,
    folder: given.FolderOption,
    labels: given.LabelsOption = None,
    background: given.BackgroundOption = None,
    track: given.TrackOption = None,
) -> None:
    """Copy a bundle with each shortcut that labelled video shows to be safe, as `train` does for a new one."""
    from cabinscope.exporting import note_bundle
    from cabinscope.outcomes import track_for
    from cabinscope_core.bundle import Bundle
    from cabinscope_core.settings import Settings
    from cabinscope_training import speeding

    opened = Bundle.open(bundle)
    dataset = given.read_dataset(data, labels, background, track, [opened])
    name, settings = track_for(opened, dataset, track), Settings.from_environment()
    with progress.stages() as report:
        faster, check = speeding.speed_up(opened, name, dataset, folder, settings, report)
    note_bundle(settings, data, faster)
    output.say(f"Wrote {folder}.")
    print_check(check)


def print_check(check: "Check") -> None:
    drivers = "other drivers" if check.unseen_drivers else "drivers that it has seen; --hold-out gives a stricter check"
    output.say(f"Accuracy on {check.windows} windows of {drivers}:")
    rows = (
        (", ".join(taken) or "none (float32)", f"{accuracy:.3f}", "chosen" * (taken == check.taken))
        for taken, accuracy in {(): check.float32, **check.tried}.items()
    )
    output.print_table(("Shortcuts", "Accuracy", ""), rows)


MoveOption = Annotated[bool, typer.Option("--move-live", help="Move live vehicles now, at the cost of a reconnect.")]
TimeoutOption = Annotated[float, typer.Option(min=1, metavar="SECONDS", help="How long its models may take to load.")]


@app.command()
def activate(bundle: BundleArgument, move_live: MoveOption = False, timeout: TimeoutOption = 600) -> None:
    """Make a bundle the running cluster's. Trips that have begun finish on the old one."""
    _roll_out(bundle, move_live, timeout)


@app.command()
def rollback(move_live: MoveOption = False, timeout: TimeoutOption = 600) -> None:
    """Go back to the bundle that the running cluster had before."""
    _roll_out(None, move_live, timeout)


def _roll_out(where: str | None, move_live: bool, timeout_s: float) -> None:
    from cabinscope.cluster.rollout import Rollout
    from cabinscope_core.bundle import Bundle
    from cabinscope_core.settings import Settings

    rollout = Rollout(Settings.from_environment())
    with progress.bar("Loading the models"):
        bundle = rollout.prepare(Bundle.open(where)) if where else rollout.previous()
        rollout.activate(bundle, timeout_s)
    if move_live:
        rollout.move_live_trips()
    output.say(f"New trips get {bundle.manifest.name}, id {bundle.id}.")
