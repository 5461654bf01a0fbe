"""Speed samples from a CSV file. A unit is never guessed."""

import os
import re
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from cabinscope_core.errors import InputError
from cabinscope_core.speeds import SpeedSample, checked
from cabinscope_core.tables import Row, read_rows, snake_case

Speeds = str | os.PathLike[str] | Iterable[tuple[float, float]]
"""A CSV file, or pairs of seconds and km/h."""

_KMH_IN = {
    **dict.fromkeys(("kmh", "km_h", "kph", "kmph", "km_hr"), 1.0),
    **dict.fromkeys(("mph", "mi_h"), 1.609344),
    **dict.fromkeys(("m_s", "mps", "ms"), 3.6),
    **dict.fromkeys(("knots", "kn"), 1.852),
}
_UNIT = "|".join(_KMH_IN)
_SPEED = re.compile(rf"(?:(?:gps_|vehicle_)?speed_?)({_UNIT})?|(kmh|km_h|kph|mph)")
_TIME = re.compile(r"(?:time|offset|elapsed|timestamp|t)(?:_(?:s|secs?|seconds))?|seconds")
_CELL = re.compile(r"(\d+(?:[.,]\d*)?|[.,]\d+)\s*(\D*)")
_UNKNOWN = ("", "nan", "na", "n_a", "null")


def as_samples(speeds: Speeds) -> list[SpeedSample]:
    if not isinstance(speeds, str | os.PathLike):
        return checked(speeds)
    if not (samples := checked(_read(Path(speeds)))):
        raise InputError(f"{speeds}: there are no speeds below the header")
    return samples


def _read(path: Path) -> Iterator[tuple[float, float]]:
    time = speed = ""
    for row in read_rows(path, _is_header, "time_s and speed_kmh (or speed_mph, or speed_mps)"):
        if not time:
            time, speed = _column(row, _TIME, "time"), _column(row, _SPEED, "speed")
        if (text := row.cells[speed])[:1].isdigit() or snake_case(text) not in _UNKNOWN:
            yield row.seconds(time), _kmh(row, speed)


def _is_header(names: Set[str]) -> bool:
    return any(map(_TIME.fullmatch, names)) and any(map(_SPEED.fullmatch, names))


def _column(row: Row, pattern: re.Pattern[str], what: str) -> str:
    names = list(filter(pattern.fullmatch, row.cells))
    if len(names) > 1:
        raise row.error(f"both {names[0]} and {names[1]} could be the {what}; keep one")
    return names[0]


def _kmh(row: Row, column: str) -> float:
    text, named = row.cells[column], _SPEED.fullmatch(column)
    if not (named and (cell := _CELL.fullmatch(text))):
        raise row.error(f"{text[:40]!r} is not a speed; leave the cell empty where it is unknown")
    if (unit := snake_case(cell[2]) if cell[2] else named[1] or named[2]) not in _KMH_IN:
        raise row.error(f"the unit of the speed {text[:40]} is not known; name the column speed_kmh or speed_mph")
    return float(cell[1].replace(",", ".")) * _KMH_IN[unit]
