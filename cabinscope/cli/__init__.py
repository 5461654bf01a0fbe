"""The `cabinscope` command. Heavy imports sit inside the commands that need them."""

import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from cabinscope.cli import (
    analyze,
    bundles,
    cameras,
    clusters,
    demo,
    erasing,
    evaluation,
    listing,
    preview,
    scores,
    teaching,
    tokens,
    training,
    trips,
    videos,
)
from cabinscope_core.cameras import redacted
from cabinscope_core.errors import CabinscopeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Trips": (analyze.analyze, preview.preview, demo.demo),
    "Cluster": (
        clusters.up,
        trips.submit,
        trips.speed,
        listing.watch,
        listing.segments,
        listing.trips,
        erasing.erase,
        clusters.serve,
    ),
    "Models": (teaching.export, training.train, training.pretrain, training.simulate),
    "Saved scores": (scores.fit, scores.localize),
    "Measuring": (evaluation.evaluate, teaching.compare, evaluation.explain, evaluation.models),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(cameras.app, name="camera", rich_help_panel="Cluster")
app.add_typer(tokens.app, name="token", rich_help_panel="Cluster")
app.add_typer(bundles.app, name="bundle", rich_help_panel="Models")


@app.callback(invoke_without_command=True)
def _start(
    show_version: Annotated[bool, typer.Option("--version", is_eager=True, help="Print the version.")] = False,
) -> None:
    """Tells a fleet what its drivers did, and when, from cabin cameras."""
    if show_version:
        print(version("cabinscope"))
        raise typer.Exit
    import structlog

    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            # A traceback with local variables would put passwords in the log.
            structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback),
        ],
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )


def main() -> None:
    videos.hide_passwords()
    # Unwinding, as for Ctrl-C, stops child processes and removes drafts.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        sys.exit(app(prog_name="cabinscope", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except CabinscopeError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)


def _fail(cause: str, status: int) -> None:
    if cause:
        print("error:", redacted(" ".join(cause.splitlines())), file=sys.stderr)
    sys.exit(status)
