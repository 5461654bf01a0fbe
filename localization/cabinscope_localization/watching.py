"""Follows a tenant's events as they are stored."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from cabinscope_core.database import Database, events
from cabinscope_core.errors import LimitError, UnavailableError
from cabinscope_core.results import SegmentEvent, SegmentFilter
from cabinscope_core.rpc import MAX_CALLS

PAGE = 1000
MAX_WATCHERS = MAX_CALLS - 56
"""Watchers stay for good, so they must leave room for other calls."""
LOOK_EVERY_S = 0.5
"""How soon a watcher sees what another process stored."""


class Watchers:
    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._stopping = database, stopping
        self._news: dict[str, threading.Event] = {}
        self._watchers: Counter[str] = Counter()
        self._counting = threading.Lock()

    def wake(self, tenant: str) -> None:
        if news := self._news.pop(tenant, None):
            news.set()

    def pages(self, tenant: str, position: int, wanted: SegmentFilter, reviews: bool) -> Iterator[list[SegmentEvent]]:
        """While nothing happens, an empty page comes now and then."""
        while not self._stopping.is_set():
            news = self._news.setdefault(tenant, threading.Event())  # Before the query, so that none is missed.
            with self._database.reading() as db:
                newest, page = events.last_position(db, tenant), []
                if newest > position:
                    page = events.after(db, tenant, position, wanted, limit=PAGE, reviews=reviews)
                position = events.position_of(db, tenant, page[-1].cursor) if page else position
            yield page
            if len(page) < PAGE:
                position = max(position, newest)  # Past whatever the filter left out.
                news.wait(LOOK_EVERY_S)
        raise UnavailableError("the server is stopping; resume from the last cursor")

    @contextmanager
    def place_for(self, tenant: str) -> Iterator[None]:
        with self._counting:
            if self._watchers.total() >= MAX_WATCHERS or self._watchers[tenant] >= MAX_WATCHERS // 2:
                raise LimitError(f"a server takes {MAX_WATCHERS} watchers, and half of that from one tenant")
            self._watchers[tenant] += 1
        try:
            yield
        finally:
            with self._counting:
                self._watchers[tenant] -= 1
