"""Results as a table, JSON or CSV on standard output."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Literal

from rich.console import Console
from rich.table import Column, Table

from cabinscope_core.errors import InputError
from cabinscope_core.results import Reason, Result, Segment, Span, Unobserved
from cabinscope_core.tables import write_rows

Style = Literal["table", "json", "csv"]
TABLE_HEADINGS = ("Start", "End", "Activity", "Confidence", "Track")
_LONGEST_FITTED_TABLE = 200
"""Fitting a table to the terminal takes half a millisecond a row."""
_CSV_COLUMNS = ("track", "label", "start_s", "end_s", "confidence", "reason", "top_speed_kmh")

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
def redirected(path: Path | None) -> Iterator[None]:
    """Send what is printed to a file, if one is given."""
    with path.open("w", encoding="utf-8") if path else nullcontext(sys.stdout) as file, redirect_stdout(file):
        yield


def spans(result: Result) -> list[Segment | Unobserved]:
    return sorted([*result.segments, *result.unobserved], key=lambda span: span.start_s)


def print_result(result: Result, style: Style, with_speed: bool = False) -> None:
    if style == "json":
        print(json.dumps(result.to_dict()))
    elif style == "csv":
        _print_spans(_CSV_COLUMNS, map(csv_row, spans(result)), with_speed)
    else:
        if spans(result):
            print_table(TABLE_HEADINGS, map(table_row, spans(result)))
        for line in (summary(result), *view_notes(result)):
            say(line)


def print_results(results: Mapping[str, Result], failures: Mapping[str, str], style: Style, with_speed: bool) -> None:
    """The trips of a folder, by name."""
    if style == "json":
        trips = [{"name": name, **result.to_dict()} for name, result in results.items()]
        print(
            json.dumps({"trips": trips, "failed": [{"name": name, "error": cause} for name, cause in failures.items()]})
        )
    elif style == "csv":
        rows = [(name, *csv_row(span)) for name, result in results.items() for span in spans(result)]
        rows += [(name, "", "failed", "", "", "", cause, "") for name, cause in failures.items()]
        _print_spans(("trip", *_CSV_COLUMNS), rows, with_speed)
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


def _print_spans(headings: Sequence[str], rows: Iterable[Sequence[object]], with_speed: bool) -> None:
    """The speed is the last column."""
    last = None if with_speed else -1
    print_csv(headings[:last], (row[:last] for row in rows))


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
        return span.track, "unobserved", span.start_s, span.end_s, "", span.reason, ""
    return span.track, span.label, span.start_s, span.end_s, span.confidence, "", span.top_speed_kmh


def view_notes(result: Result) -> Iterator[str]:
    """A line for each view that was ever unusable. Tracks that lost it for the same reasons share one."""
    totals: dict[tuple[str, str], list[str]] = {}
    for total in result.unusable_views:
        totals.setdefault((total.view, total.track), []).append(f"{clock(total.duration_s)} ({total.reason})")
    yield from dict.fromkeys(
        f"The view {view} was unusable for {', '.join(parts)}." for (view, _), parts in totals.items()
    )
    if any(total.reason is Reason.UNKNOWN_DRIVER for total in result.unusable_views):
        yield "Two people could each be the driver: give the driver's side of the picture with --driver-side."


def summary(result: Result) -> str:
    count = counted(len(result.segments), "segment") if result.segments else "No segments"
    found = f"{count} in {clock(result.duration_s)} of video"
    if result.unobserved:
        return f"{found}. The result is partial: nothing is known about the unobserved spans."
    return f"{found}, all of it observed."
