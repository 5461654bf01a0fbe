"""The command that checks how a camera is mounted."""

from pathlib import Path
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, videos
from cabinscope_core.errors import InputError


def preview(
    sources: Annotated[list[str], typer.Argument(metavar="[VIEW=]VIDEO|URL...", help="One to three views.")],
    picture: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.png", callback=given.picture_path)],
    at: Annotated[
        float | None, typer.Option(min=0, max=86_400, metavar="SECONDS", help="The moment, in a file.")
    ] = None,
    bundle: given.BundleOption = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    stream: videos.StreamOption = None,
    driver_side: videos.SideOption = None,
    password_env: videos.PasswordOption = None,
) -> None:
    """Draw what each model would see of a video or a live camera, and say what is wrong with the framing."""
    from cabinscope import preview_picture, previewing
    from cabinscope.analysis import Analyzer

    placing, named = videos.Placing(crop, rotate, mirror, offset, stream, driver_side), videos.named(sources)
    if not videos.are_urls(named):
        previews = previewing.preview_files(Analyzer(bundle), placing.views(named), at)
    elif at is None:
        previews = previewing.preview_cameras(Analyzer(bundle), placing.cameras(named, password_env))
    else:
        raise InputError("--at is for files")
    preview_picture.draw(previews, picture)
    for view in previews:
        for line in (*(view.problems or ["Nothing is wrong with the framing."]), *view.remarks):
            output.say(f"{view.name}: {line}")
    output.say(f"Wrote {picture}.")
