"""Progress, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from cabinscope.cli.output import notes


@contextmanager
def bar(activity: str) -> Iterator[Callable[[float, float], None]]:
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
    with Progress(*columns, console=notes, transient=True, disable=not notes.is_terminal) as shown:
        task = shown.add_task(first, total=None)
        yield lambda text, done, total: shown.update(
            task, description=text, completed=done, total=max(done, total) if total else None
        )
