"""Commands that measure and explain models."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress, scores, videos
from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings

if TYPE_CHECKING:
    from cabinscope_training.evaluation import Outcome, Report


def evaluate(
    data: given.DataArgument,
    bundles: Annotated[
        list[str] | None, typer.Option("--bundle", metavar="FOLDER", help="Give one for each fold to pool them.")
    ] = None,
    labels: given.LabelsOption = None,
    background: given.BackgroundOption = None,
    track: given.TrackOption = None,
    method: scores.MethodOption = None,
    fitted: scores.FittedOption = None,
    false_per_hour: scores.BudgetOption = None,
    once_per_class: scores.OnceOption = False,
    plots: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write pictures.")] = None,
    as_json: given.JsonOption = False,
) -> None:
    """Measure a bundle on labelled video, or a method on labelled scores, using only drivers that it has not seen."""
    from cabinscope import outcomes
    from cabinscope_core.bundle import Bundle
    from cabinscope_training import evaluation
    from cabinscope_training.scores import labelled_scores, score_paths

    localization = scores.read_localization(method, fitted, false_per_hour, once_per_class)
    with progress.bar("Evaluating") as advance:
        if not bundles and data.is_dir() and score_paths(data):
            dataset, files = labelled_scores(data, labels, track, background)
            found = outcomes.of_scores(localization, dataset, files)
        elif method or fitted or once_per_class:
            raise InputError("--method, --fitted and --once-per-class are for a folder of scores, with no --bundle")
        else:
            opened = [Bundle.open(where) for where in bundles or [Settings.from_environment().bundle or "starter"]]
            dataset = given.read_dataset(data, labels, background, track, opened)
            found = outcomes.of_video(opened, dataset, track, advance)
    report = evaluation.evaluate(found, dataset.background)
    if plots:
        _draw(report, found, plots)
    if as_json:
        print(json.dumps(asdict(report)))
    else:
        _print_report(report)


def explain(
    sources: videos.VideoArguments,
    at: Annotated[float, typer.Option(min=0, max=86_400, metavar="SECONDS", help="The moment to explain.")],
    picture: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.png", callback=given.picture_path)],
    bundle: given.BundleOption = None,
    label: Annotated[str | None, typer.Option(help="By default, each model's likeliest label.")] = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    stream: videos.StreamOption = None,
    driver_side: videos.SideOption = None,
) -> None:
    """Draw where the two streams of each DS3D model look, by Grad-CAM++."""
    from cabinscope_core.bundle import Bundle
    from cabinscope_ingest.face_detector import FaceDetector
    from cabinscope_training import explaining

    settings = Settings.from_environment(bundle=bundle)
    opened = Bundle.open(settings.bundle)
    views = videos.Placing(crop, rotate, mirror, offset, stream, driver_side).views(videos.named(sources))
    for title in explaining.explain(views, opened, FaceDetector(settings.cache), at, label, picture):
        output.say(title)


def models(as_json: given.JsonOption = False) -> None:
    """Print each architecture's parameters and FLOPs, counted at its paper's size."""
    from cabinscope_training.counting import count
    from cabinscope_training.options import Architecture

    counts = [count(model) for model in Architecture if model is not Architecture.PROBE]
    if as_json:
        print(json.dumps([each._asdict() for each in counts]))
        return
    rows = (
        (
            each.model,
            f"{each.frames}x{each.size}x{each.size}",
            f"{each.parameters / 1e6:.2f} M",
            f"{each.flops / 1e9:.1f} G",
        )
        for each in counts
    )
    output.print_table(("Model", "Clip", "Parameters", "FLOPs"), rows)


def _draw(report: "Report", outcomes: "list[Outcome]", folder: Path) -> None:
    from cabinscope_training import plots

    folder.mkdir(parents=True, exist_ok=True)
    plots.confusion_matrix(report.confusion, folder / "confusion.png")
    plots.reliability(report.reliability, folder / "reliability.png")
    for recording, labelling, windows, result in outcomes:
        plots.timeline(labelling, windows, result, recording.spans, folder / f"timeline-{recording.name}.png")


def _print_report(report: "Report") -> None:
    def figure(value: float | None) -> str:
        return "-" if value is None else f"{value:.3f}"

    views = report.views if len(report.views) > 2 else {}  # One view is its own ensemble.
    rows = [
        (
            label,
            str(each.seconds),
            figure(each.precision),
            figure(each.recall),
            *(figure(v.get(label)) for v in views.values()),
        )
        for label, each in report.labels.items()
    ]
    rows.append(("all", str(report.seconds), "", figure(report.accuracy), *(figure(v["all"]) for v in views.values())))
    output.print_table(("Label", "Seconds", "Precision", "Recall", *views), rows)
    totals = {
        "Drivers": str(len(report.drivers)),
        "Accuracy, per second": figure(report.accuracy),
        "Overlap score": figure(report.overlap_score),
        **{f"mAP at IoU {at}": figure(value) for at, value in report.mean_average_precision.items()},
        "True segments found": figure(report.segment_recall),
        "False segments an hour": f"{report.false_segments_per_hour:.1f}",
    }
    output.print_table(("", ""), totals.items())
