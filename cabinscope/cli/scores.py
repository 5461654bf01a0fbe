"""Commands on saved scores."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress
from cabinscope_core.errors import InputError

if TYPE_CHECKING:
    from cabinscope_core.results import Result
    from cabinscope_core.score_files import ScoreFile
    from cabinscope_localization.fitted import Description, Fitted
    from cabinscope_training.scores import Localization

MethodOption = Annotated[
    Literal["viterbi", "merging", "argmax"] | None,
    typer.Option(
        help="A method that needs no fitting; `merging` is the paper's. By default, the one that made the file."
    ),
]
FittedOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Use the ranker that `fit` wrote.")]
OnceOption = Annotated[
    bool, typer.Option("--once-per-class", help="Assume that each activity happens exactly once. For the contest only.")
]
BudgetOption = Annotated[
    float | None,
    typer.Option(min=0, metavar="N", help="Keep to this many false segments an hour, at a cost in recall."),
]


def fit(
    folder: Annotated[Path, typer.Argument(metavar="SCORES", help="A folder of .npz scores with labels.csv.")],
    target: Annotated[
        Path, typer.Option("--output", "-o", metavar="FITTED", help="A new file, or with --bundle a new bundle.")
    ],
    bundle: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Write a copy of this bundle that uses the fit.")
    ] = None,
    false_per_hour: BudgetOption = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", callback=given.picture_path, help="Draw the reliability.")
    ] = None,
    labels: given.LabelsOption = None,
    background: given.BackgroundOption = None,
    track: given.TrackOption = None,
    hold_out: given.HoldOutOption = None,
    fold: given.FoldOption = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Learn view weights and a segment ranker from labelled scores."""
    from cabinscope_core.bundle import Bundle
    from cabinscope_core.files import require_free
    from cabinscope_training.scores import labelled_scores

    require_free(target)
    dataset, scores = labelled_scores(folder, labels, track, background)
    from cabinscope_training import evaluation, fitted_bundles, fitting, plots

    original = Bundle.open(bundle) if bundle else None
    name = fitted_bundles.track_of(original, next(iter(scores.values()))) if original else ""
    with progress.bar("Fitting") as advance:
        fitted, held_out = fitting.fit(
            dataset.without(dataset.held_out(given.listed(hold_out), fold)), scores, seed, advance
        )
    fitted = _within(fitted, false_per_hour)
    if original:
        fitted_bundles.write(original, name, fitted, target)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        fitted.save(target)
    if plot:
        plots.reliability(evaluation.evaluate(held_out, dataset.background).reliability, plot)
    output.say(f"Wrote {target}. On drivers that the ranker had not seen:")
    _print_budgets(fitted.description, false_per_hour)


def localize(
    path: Annotated[Path, typer.Argument(metavar="SCORES", help="An .npz file of scores, or a folder of them.")],
    target: Annotated[Path | None, typer.Option("--output", "-o", metavar="OUT.csv", callback=given.new_file)] = None,
    method: MethodOption = None,
    fitted: FittedOption = None,
    false_per_hour: BudgetOption = None,
    once_per_class: OnceOption = False,
    form: Annotated[
        Literal["csv", "aicity"], typer.Option("--format", help="`aicity` is the contest's submission.")
    ] = "csv",
    background: given.BackgroundOption = None,
    track: given.TrackOption = None,
) -> None:
    """Turn saved scores into segments."""
    from cabinscope_training.scores import open_scores

    if target and (target.suffix.lower() == ".npz" or target.name.lower() == "labels.csv"):
        raise InputError(f"{target}: that is the name of an input, which the output must not replace")
    localization, files = (
        read_localization(method, fitted, false_per_hour, once_per_class),
        open_scores(path, track, background),
    )
    results = {name: localization.run(name, scores)[1] for name, scores in files.items()}
    with output.redirected(target):
        if form == "aicity":
            _print_submission(results, files)
        else:
            rows = (
                (name, *output.csv_row(span)[1:5]) for name, result in results.items() for span in output.spans(result)
            )
            output.print_csv(("recording", "label", "start_s", "end_s", "confidence"), rows)


def read_localization(
    method: str | None, fitted: Path | None, false_per_hour: float | None, once: bool
) -> "Localization":
    from cabinscope_localization.fitted import Fitted
    from cabinscope_localization.methods import WITHOUT_FITTING
    from cabinscope_training.scores import Localization

    if fitted and method:
        raise InputError("choose one of --method and --fitted")
    if false_per_hour is not None and (once or not fitted):
        raise InputError("--false-per-hour needs --fitted, and cannot go with --once-per-class")
    return Localization(
        WITHOUT_FITTING.get(method or ""), _within(Fitted.load(fitted), false_per_hour) if fitted else None, once
    )


def _within(fitted: "Fitted", false_per_hour: float | None) -> "Fitted":
    if false_per_hour is None:
        return fitted
    least = fitted.description.within(false_per_hour).min_confidence
    return replace(fitted, description=fitted.description.model_copy(update={"min_confidence": least}))


def _print_budgets(description: "Description", chosen: float | None) -> None:
    loosest, rows = description.operating_points[0].false_per_hour, []
    budgets = {each for each in (10, 5, 2, 1, 0) if each < loosest} | {
        float("inf") if chosen is None else chosen,
        float("inf"),
    }
    for budget in sorted(budgets, reverse=True):
        point, in_use = description.within(budget), budget == (float("inf") if chosen is None else chosen)
        name = "none" if budget == float("inf") else f"{budget:g}"
        rows.append(
            (
                name,
                f"{point.false_per_hour:.1f}",
                f"{point.recall:.3f}",
                f"{point.min_confidence:.3f}",
                "in use" * in_use,
            )
        )
    output.print_table(("Budget", "False an hour", "Recall", "Least confidence", ""), rows)


def _print_submission(results: dict[str, "Result"], files: dict[str, "ScoreFile"]) -> None:
    """A recording whose name is a number has that id. Otherwise they are numbered from 1, in order of name."""
    numbered = all(name.isdecimal() for name in results)
    for position, (name, result) in enumerate(results.items(), 1):
        for each in result.segments:
            video, label = int(name) if numbered else position, files[name].labelling.labels.index(each.label)
            print(video, label, round(each.start_s), max(round(each.end_s), round(each.start_s) + 1))
