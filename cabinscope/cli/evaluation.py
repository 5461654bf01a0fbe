"""Commands that measure and explain models."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output
from cabinscope_core.settings import Settings

if TYPE_CHECKING:
    from cabinscope_training.evaluation import Report


def evaluate(
    data: given.DataArgument,
    bundles: Annotated[
        list[str] | None, typer.Option("--bundle", metavar="FOLDER", help="Give one for each fold to pool them.")
    ] = None,
    labels: given.LabelsOption = None,
    background: given.BackgroundOption = None,
    track: Annotated[str | None, typer.Option(help="By default, the track that has the data's labels.")] = None,
    plots: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write pictures.")] = None,
    as_json: given.JsonOption = False,
) -> None:
    """Measure a bundle on labelled video, using only the drivers that it was not trained on."""
    from cabinscope.outcomes import outcomes_of
    from cabinscope_training import evaluation

    dataset = given.read_dataset(data, labels, background)
    with output.progress("Evaluating") as advance:
        outcomes = outcomes_of(bundles or [Settings.from_environment().bundle], dataset, track, advance)
    report = evaluation.evaluate(outcomes, dataset.background)
    if plots:
        from cabinscope_training.plots import confusion_matrix

        plots.mkdir(parents=True, exist_ok=True)
        confusion_matrix(report.confusion, plots / "confusion.png")
    if as_json:
        print(json.dumps(asdict(report)))
    else:
        _print_report(report)


def explain(
    videos: given.VideoArguments,
    at: Annotated[float, typer.Option(min=0, max=86_400, metavar="SECONDS", help="The moment to explain.")],
    picture: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.png", callback=given.picture_path)],
    bundle: given.BundleOption = None,
    label: Annotated[str | None, typer.Option(help="By default, each model's likeliest label.")] = None,
    crop: given.CropOption = None,
    stream: given.StreamOption = None,
) -> None:
    """Draw where the two streams of each DS3D model look, by Grad-CAM++."""
    from cabinscope_core.bundle import Bundle
    from cabinscope_training import explaining

    opened = Bundle.open(Settings.from_environment(bundle=bundle).bundle)
    for title in explaining.explain(given.read_views(videos, crop, stream), opened, at, label, picture):
        output.out.print(title, soft_wrap=True)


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
