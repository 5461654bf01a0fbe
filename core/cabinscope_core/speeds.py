"""A vehicle's speed during a trip, and the top speed of a segment."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.results import Result
from cabinscope_core.views import MAX_DURATION_S

MAX_GAP_S = 30
"""Between samples that are further apart, the speed is unknown."""
REACH_S = 5
"""How far a sample speaks for where it has no neighbour."""
MAX_KMH = 500
MAX_SAMPLES = 1_000_000


class SpeedSample(NamedTuple):
    offset_s: float
    speed_kmh: float


def checked(samples: Iterable[tuple[float, float]]) -> list[SpeedSample]:
    """In order of time. Of two for one moment, the faster counts."""
    fastest: dict[float, float] = {}
    for offset_s, speed_kmh in samples:
        if not abs(offset_s) <= 2 * MAX_DURATION_S:
            raise InputError(f"a speed sample at {offset_s:.0f} s is outside any trip: count from its first frame")
        if not 0 <= speed_kmh <= MAX_KMH:
            raise InputError(f"the speed at {offset_s:g} s, {speed_kmh:g} km/h, is not from 0 to {MAX_KMH}")
        fastest[offset_s] = max(speed_kmh, fastest.get(offset_s, 0))
        if len(fastest) > MAX_SAMPLES:
            raise LimitError(f"past the limit of {MAX_SAMPLES:,} speed samples")
    return [SpeedSample(*each) for each in sorted(fastest.items())]


def check_within(samples: Sequence[SpeedSample], duration_s: float) -> None:
    """Refuse samples that are timed by another clock. A duration of 0 is not known yet."""
    if samples and duration_s and not any(-REACH_S <= each.offset_s <= duration_s + REACH_S for each in samples):
        raise InputError(
            f"the speed samples begin at {samples[0].offset_s:g} s, and none is inside the {duration_s:g} s of video: "
            "count from its first frame"
        )


def top_speed(samples: Sequence[SpeedSample], start_s: float, end_s: float) -> float | None:
    """None unless the speed is known throughout: a van that stood for half of a call may have driven for the rest."""
    first, last = bisect_left(samples, (start_s, 0)), bisect_right(samples, (end_s, MAX_KMH))
    ends = [SpeedSample(time_s, speed) for time_s in (start_s, end_s) if (speed := _at(samples, time_s)) is not None]
    if len(ends) < 2:
        return None
    around = samples[max(0, first - 1) : last + 1]
    for before, after in pairwise(each.offset_s for each in around):
        if after - before > MAX_GAP_S and before + REACH_S < end_s and start_s < after - REACH_S:
            return None
    return round(max(each.speed_kmh for each in (*ends, *samples[first:last])), 1)


def with_speeds(result: Result, samples: Sequence[SpeedSample]) -> Result:
    found = (replace(each, top_speed_kmh=top_speed(samples, each.start_s, each.end_s)) for each in result.segments)
    return replace(result, segments=tuple(found))


def _at(samples: Sequence[SpeedSample], time_s: float) -> float | None:
    index = bisect_left(samples, (time_s, 0))
    neighbours = samples[max(0, index - 1) : index + 1]
    if len(neighbours) == 2 and (gap_s := neighbours[1].offset_s - neighbours[0].offset_s) <= MAX_GAP_S:
        before, after = neighbours
        return before.speed_kmh + (after.speed_kmh - before.speed_kmh) * (time_s - before.offset_s) / gap_s
    return next((each.speed_kmh for each in neighbours if abs(each.offset_s - time_s) <= REACH_S), None)
