"""Reads a CSV as people and spreadsheets save it, and writes one that a spreadsheet can safely open."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

from cabinscope_core.errors import InputError, LimitError

MAX_BYTES = 256 << 20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_ESCAPED = tuple(f"'{each}" for each in _FORMULA)


@dataclass(frozen=True)
class Row:
    """`cells` are by column name, in snake case. `where` is the file and line."""

    where: str
    cells: dict[str, str]
    grouping: str = ","
    """The mark that could separate thousands in this file."""

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def text(self, column: str) -> str:
        if not self.cells.get(column):
            raise self.error(f"{column} is empty")
        return self.cells[column]

    def seconds(self, column: str) -> float:
        """From `75.5`, `75,5`, `75.5 s`, `1:15.5` or `0:01:15.5`."""
        text = self.text(column)
        if self.grouping and re.fullmatch(rf"[1-9]\d{{0,2}}[{self.grouping}]\d{{3}}", text):
            raise self.error(f"{column} {text} could be thousands or a fraction; write it without that mark")
        spelt = re.fullmatch(
            r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?)\s*(?:s|secs?|seconds?)?", text, re.I
        )
        if spelt:
            hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in spelt.groups())
            if (not spelt[2] or seconds < 60) and (not spelt[1] or minutes < 60):
                return 3600 * hours + 60 * minutes + seconds
        raise self.error(f"{column} {text[:40]!r} is not a time; write seconds, M:SS or H:MM:SS")


def snake_case(text: str) -> str:
    """Letters, their accents and digits, in lower case, with one underscore between words."""
    folded = text.casefold()
    return "_".join("".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in folded).split())


def read_rows(path: Path, is_header: Callable[[Set[str]], bool], header: str) -> Iterator[Row]:
    """The rows below the first line that `is_header` accepts. `header` describes it, for when there is none."""
    if path.stat().st_size > MAX_BYTES:
        raise LimitError(f"{path}: past the limit of {MAX_BYTES >> 20} MiB for a table")
    try:
        lines = io.StringIO(unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))).readlines()
        for skipped, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
            for separator in _SEPARATORS:
                names = [snake_case(cell) for cell in next(csv.reader([line], delimiter=separator), [])]
                if is_header(set(names)):
                    yield from _rows(path, lines[skipped + 1 :], skipped + 1, separator, names)
                    return
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV file: {error}") from error
    raise InputError(f"{path}: no header with the columns {header}")


def _rows(path: Path, lines: list[str], skipped: int, separator: str, names: list[str]) -> Iterator[Row]:
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}, line {skipped}: there are two columns called {twice[0]}")
    # Spreadsheets separate with semicolons where a comma is the decimal mark.
    grouping = "," if separator != ";" else "." * any(re.search(r"\d,\d", line) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for raw in reader:
        cells = [cell[cell.startswith(_ESCAPED) :].strip() for cell in raw]
        row = Row(f"{path}, line {skipped + reader.line_num}", dict(zip_longest(names, cells, fillvalue="")), grouping)
        if any(cells[len(names) :]):
            raise row.error("more cells than the header has; a decimal comma needs quotes or another separator")
        if any(cells) and not all(snake_case(cell) == name for cell, name in zip(cells, names, strict=False)):
            yield row


def write_rows(file: TextIO, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_rows` takes off."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(headings)
    for row in rows:
        writer.writerow([f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell for cell in row])
