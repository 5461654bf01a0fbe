"""Results as a table, JSON or CSV on standard output; progress on standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Literal

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table

from cabinscope_core.errors import InputError
from cabinscope_core.results import Result, Segment, Span, Unobserved
from cabinscope_core.tables import write_rows

Style = Literal["table", "json", "csv"]
TABLE_HEADINGS = ("Start", "End", "Activity", "Confidence", "Track")
_LONGEST_FITTED_TABLE = 200
"""Fitting a table to the terminal takes half a millisecond a row."""
_CSV_COLUMNS = ("track", "label", "start_s", "end_s", "confidence", "reason")

# Labels and ids are users' text, never markup. In a pipe, no line is folded.
out = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)
notes = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str) -> None:
    out.print(text, soft_wrap=True)


def style_of(as_json: bool, as_csv: bool) -> Style:
    if as_json and as_csv:
        raise InputError("choose one of --json and --csv")
    return "json" if as_json else "csv" if as_csv else "table"


@contextmanager
def progress(activity: str) -> Iterator[Callable[[float, float], None]]:
    """A bar that shows only in a terminal, and goes when the work is done. Call it with done and total."""
    with _bar(activity) as show:
        yield partial(show, activity)


@contextmanager
def stages() -> Iterator[Callable[[str, float, float], None]]:
    """The same for long work whose stage changes. Outside a terminal it writes a line each minute."""
    noted_at = time.monotonic()

    def note(stage: str, done: float, total: float) -> None:
        nonlocal noted_at
        if time.monotonic() - noted_at > 60:
            notes.print(f"{stage}: {done / total:.0%}")
            noted_at = time.monotonic()

    with _bar("Preparing") as show:
        yield show if notes.is_terminal else note


@contextmanager
def _bar(first: str) -> Iterator[Callable[[str, float, float], None]]:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=notes, transient=True, disable=not notes.is_terminal) as bar:
        task = bar.add_task(first, total=None)
        yield lambda text, done, total: bar.update(
            task, description=text, completed=done, total=max(done, total) if total else None
        )


@contextmanager
def redirected(path: Path | None) -> Iterator[None]:
    """Send what is printed to a file, if one is given."""
    with path.open("w", encoding="utf-8") if path else nullcontext(sys.stdout) as file, redirect_stdout(file):
        yield


def spans(result: Result) -> list[Segment | Unobserved]:
    return sorted([*result.segments, *result.unobserved], key=lambda span: span.start_s)


def print_result(result: Result, style: Style) -> None:
    if style == "json":
        print(json.dumps(result.to_dict()))
    elif style == "csv":
        print_csv(_CSV_COLUMNS, map(csv_row, spans(result)))
    else:
        if spans(result):
            print_table(TABLE_HEADINGS, map(table_row, spans(result)))
        out.print(summary(result), soft_wrap=True)


def print_results(results: Mapping[str, Result], failures: Mapping[str, str], style: Style) -> None:
    """The trips of a folder, by name."""
    if style == "json":
        trips = [{"name": name, **result.to_dict()} for name, result in results.items()]
        print(
            json.dumps({"trips": trips, "failed": [{"name": name, "error": cause} for name, cause in failures.items()]})
        )
    elif style == "csv":
        rows = [(name, *csv_row(span)) for name, result in results.items() for span in spans(result)]
        print_csv(
            ("trip", *_CSV_COLUMNS),
            rows + [(name, "", "failed", "", "", "", cause) for name, cause in failures.items()],
        )
    else:
        for name, result in results.items():
            out.print(name, style="bold", soft_wrap=True)
            print_result(result, style)
            out.print()


def print_records(records: Iterable[Mapping[str, object]], columns: Sequence[str], style: Style) -> None:
    """JSON gets all of each record, on a line of its own."""
    if style == "csv":
        print_csv(columns, ([record[name] for name in columns] for record in records))
    else:
        for record in records:
            print(json.dumps(record))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    cells = list(rows)
    if len(cells) > _LONGEST_FITTED_TABLE:
        widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
        sys.stdout.writelines("  ".join(map(str.ljust, row, widths)) + "\n" for row in (headings, *cells))
        return
    table = Table(*(Column(each, overflow="fold") for each in headings), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    out.print(table)


def print_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_rows(sys.stdout, headings, rows)


def span_cells(span: Segment | Span) -> tuple[str, str]:
    return f"{clock(span.start_s)} - {clock(span.end_s)}", span.label


def clock(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def activity(segment: Segment) -> str:
    speed = "" if segment.top_speed_kmh is None else f" at {segment.top_speed_kmh:.0f} km/h"
    return f"{segment.label}{speed}{f' ({segment.verdict})' if segment.review else ''}"


def table_row(span: Segment | Unobserved) -> tuple[str, ...]:
    if isinstance(span, Unobserved):
        return clock(span.start_s), clock(span.end_s), f"unobserved ({span.reason})", "", span.track
    return clock(span.start_s), clock(span.end_s), activity(span), f"{span.confidence:.0%}", span.track


def csv_row(span: Segment | Unobserved) -> tuple[object, ...]:
    if isinstance(span, Unobserved):
        return span.track, "unobserved", span.start_s, span.end_s, "", span.reason
    return span.track, span.label, span.start_s, span.end_s, span.confidence, ""


def summary(result: Result) -> str:
    count = counted(len(result.segments), "segment") if result.segments else "No segments"
    found = f"{count} in {clock(result.duration_s)} of video"
    if result.unobserved:
        return f"{found}. The result is partial: nothing is known about the unobserved spans."
    return f"{found}, all of it observed."
