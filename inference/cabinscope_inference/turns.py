"""Decides who may call the model server when."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

UPLOAD_BATCHES = 4
"""Batches of uploaded clips that are with the models at once, when nothing is live."""
LIVE_FOR_S = 5
MAX_UPLOAD_WAIT_S = 5


class LiveFirst:
    """While cameras are live, uploads go one clip at a time, between their batches; but they never stop."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._live = self._uploads = 0
        self._live_at = self._upload_at = -float(LIVE_FOR_S)

    @property
    def is_live(self) -> bool:
        return self._live > 0 or time.monotonic() - self._live_at < LIVE_FOR_S

    @contextmanager
    def live(self) -> Iterator[None]:
        with self._changed:
            self._live += 1
        try:
            yield
        finally:
            with self._changed:
                self._live, self._live_at = self._live - 1, time.monotonic()
                self._changed.notify_all()

    @contextmanager
    def upload(self) -> Iterator[None]:
        with self._changed:
            while not self._has_room():
                self._changed.wait(0.5)
            self._uploads, self._upload_at = self._uploads + 1, time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._uploads -= 1
                self._changed.notify_all()

    def _has_room(self) -> bool:
        if not self.is_live:
            return self._uploads < UPLOAD_BATCHES
        return not self._uploads and (not self._live or time.monotonic() - self._upload_at > MAX_UPLOAD_WAIT_S)


class SharedOrAlone:
    """Many callers at once, or one alone. One that waits to be alone goes before new sharers."""

    def __init__(self) -> None:
        self._door, self._changed, self._sharers = threading.Lock(), threading.Condition(), 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._changed:
            self._sharers += 1
        try:
            yield
        finally:
            with self._changed:
                self._sharers -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._changed:
                self._changed.wait_for(lambda: not self._sharers)
            yield
