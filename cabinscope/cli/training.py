"""Commands that make models and the data for them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress
from cabinscope.cli.bundles import print_check
from cabinscope.cli.videos import read_crop
from cabinscope_core.errors import InputError, invalid
from cabinscope_core.settings import Settings
from cabinscope_core.views import View, video_files, view_name
from cabinscope_training.options import Architecture, Options

if TYPE_CHECKING:
    from typer.models import OptionInfo


def _option(panel: str, text: str, *names: str, **more: Any) -> "OptionInfo":
    option: OptionInfo = typer.Option(*names, help=text, rich_help_panel=panel, **more)
    return option


_REGION = "VIEW[=L,T,R,B]"

Size = Annotated[int | None, _option("Model", "The side of the picture; the paper's by default.", metavar="PIXELS")]
Frames = Annotated[int | None, _option("Model", "Frames in a clip; suited to the video by default.")]
Step = Annotated[float | None, _option("Model", "Seconds between a clip's frames; suited to the video by default.")]
Width = Annotated[int | None, _option("Model", "Channels of the first stage, or VideoMAE's hidden size.")]
Depth = Annotated[int | None, _option("Model", "VideoMAE's layers.")]
Epochs = Annotated[float | None, _option("Recipe", "Clips to draw for each second of video.")]
Batch = Annotated[int | None, _option("Recipe", "Clips a step.")]
LearningRate = Annotated[float | None, _option("Recipe", "The highest learning rate.")]
Seed = Annotated[int, _option("Recipe", "Seeds the weights and the order of clips.")]


def train(
    data: given.DataArgument,
    model: Annotated[Architecture, typer.Option(help="`probe` is the quickest, and the best on little data.")],
    folder: given.FolderOption,
    labels: given.LabelsOption = None,
    background: given.BackgroundOption = None,
    hold_out: given.HoldOutOption = None,
    fold: given.FoldOption = None,
    track: Annotated[
        str | None, typer.Option(help="The track's name, in the labels too: distraction or engagement by default.")
    ] = None,
    size: Size = None,
    frames: Frames = None,
    step_s: Step = None,
    width: Width = None,
    depth: Depth = None,
    start_from: Annotated[
        str | None, _option("Model", "A VideoMAE checkpoint: a folder or a Hugging Face id.", "--from")
    ] = None,
    view_weights: Annotated[Literal["equal", "paper"], _option("Model", "How much each view counts.")] = "equal",
    shortcuts: Annotated[
        bool, _option("Model", "Whether to take each speed-up that the data shows to be safe.")
    ] = True,
    face: Annotated[
        str | None,
        _option("Engagement track", "The view with the face, and a fixed region if wanted.", metavar=_REGION),
    ] = None,
    hands: Annotated[
        str | None, _option("Engagement track", "The view and region with the hands.", metavar=_REGION)
    ] = None,
    da: Annotated[
        list[str] | None, _option("Engagement track", "The labels that are driving activities.", metavar="LABEL,...")
    ] = None,
    recipe: Annotated[Literal["default", "paper"], _option("Recipe", "The optimiser and its schedule.")] = "default",
    epochs: Epochs = None,
    batch: Batch = None,
    learning_rate: LearningRate = None,
    variation: Annotated[float, _option("Recipe", "Scales how much clips are moved, recoloured and spliced.")] = 1,
    seed: Seed = 0,
) -> None:
    """Train a bundle on labelled video. If it is interrupted, the same command resumes it."""
    options = _options(
        model=model,
        track=track,
        size=size,
        frames=frames,
        step_s=step_s,
        width=width,
        depth=depth,
        start_from=start_from,
        view_weights=view_weights,
        shortcuts=shortcuts,
        face=_region(face),
        hands=_region(hands),
        da=given.listed(da),
        recipe=recipe,
        epochs=epochs,
        batch=batch,
        learning_rate=learning_rate,
        variation=variation,
        seed=seed,
    )
    dataset = given.read_dataset(data, labels, background, track)
    held_out = dataset.held_out(given.listed(hold_out), fold)
    from cabinscope import exporting
    from cabinscope_training import training

    with progress.stages() as report:
        bundle, check = training.train(dataset, options, folder, Settings.from_environment(), report, held_out)
    exporting.note_bundle(Settings.from_environment(), data, bundle)
    ((name, trained),) = bundle.tracks.items()
    output.say(
        f"Wrote {folder}: the track {name}, from {len(trained.trained_on)} drivers, with {', '.join(trained.labels)}."
    )
    if check:
        print_check(check)


def pretrain(
    videos: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of video; no labels are needed.")],
    folder: given.FolderOption,
    size: Size = None,
    frames: Frames = None,
    step_s: Step = None,
    width: Width = None,
    depth: Depth = None,
    epochs: Epochs = None,
    batch: Batch = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
) -> None:
    """Teach a VideoMAE what your cabins look like, as a start for `train --from`."""
    shape = {"size": size, "frames": frames, "step_s": step_s, "width": width, "depth": depth}
    options = _options(model="videomae", **shape, epochs=epochs, batch=batch, learning_rate=learning_rate, seed=seed)
    if not (views := [View(path) for path in video_files(videos)]):
        raise InputError(f"{videos}: there is no video in this folder")
    from cabinscope_training import pretraining

    with progress.stages() as report:
        pretraining.pretrain(views, options, folder, Settings.from_environment(), report)
    output.say(f"Wrote {folder}. Pass it to `cabinscope train --model videomae --from`.")


def simulate(
    folder: given.FolderOption,
    drivers: Annotated[int, typer.Option(min=1, max=1000, help="How many, with a trip of about 85 s each.")] = 4,
    seed: Annotated[int, typer.Option(min=0, help="The first driver's seed; the others count on from it.")] = 0,
) -> None:
    """Write simulated three-view trips, with labels, as a folder that `train` and `evaluate` take."""
    from cabinscope_training.simulator import trips

    with progress.bar("Simulating") as advance:
        trips.simulate(folder, range(seed, seed + drivers), advance)
    output.say(f"Wrote {drivers} simulated trips to {folder}.")


def _options(**chosen: object) -> Options:
    from pydantic import ValidationError

    try:
        return Options.model_validate(chosen)
    except ValidationError as error:
        raise invalid("options", error) from error


def _region(text: str | None) -> dict[str, object] | None:
    if text is None:
        return None
    view, _, crop = text.partition("=")
    return {"view": view_name(view), "crop": read_crop(crop) if crop else None}
