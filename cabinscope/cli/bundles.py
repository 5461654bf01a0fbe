"""Commands about bundles."""

from pathlib import Path
from typing import Annotated

import typer

from cabinscope.cli import output

app = typer.Typer(no_args_is_help=True, help="Look into, copy and combine bundles.")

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
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder.")],
) -> None:
    """Make one bundle with the tracks of several."""
    from cabinscope_core import bundle

    combined = bundle.combine([bundle.Bundle.open(each) for each in bundles], folder)
    output.out.print(f"Wrote {folder}, with the tracks {', '.join(combined.tracks)}.", soft_wrap=True)
