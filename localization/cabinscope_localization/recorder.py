"""Stores fused windows, and what the localizers make of them, in one transaction.

Windows may come twice and in any order. The database says how far each track has got; localizers are only
a cache, and one that is missing or behind catches up by replaying the stored windows in silence.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from cabinscope_core import metrics
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.codec import Message
from cabinscope_core.database import Database, events, scores, speeds, trips, unobserved, unusable_views
from cabinscope_core.results import EventKind, Segment, Status, Unobserved, UnusableView
from cabinscope_core.windows import Fused, TripEnd
from cabinscope_localization.localizer import Finding, Localizer
from cabinscope_localization.methods import localizers_for

MAX_CACHED_TRIPS = 20_000

Localizers = dict[str, Localizer]


class Recorded(NamedTuple):
    tenants_with_events: set[str]
    finished_trips: list[str]


class Recorder:
    def __init__(self, database: Database, bundles: BundleStore) -> None:
        self._database, self._bundles = database, bundles
        self._cache: dict[str, Localizers] = {}

    def record(self, messages: Sequence[Message[Fused | TripEnd]]) -> Recorded:
        captured_at = {message.trip_id: message.captured_at for message in messages}
        running: dict[str, Localizers] = {}
        news: dict[str, list[tuple[str, EventKind, int, Segment]]] = {}
        with self._database.writing(in_turn=False) as db:
            unfinished, changes = trips.progress(db, captured_at, lock=True), {}
            _store(db, [message for message in messages if message.trip_id in unfinished], unfinished)
            for trip_id, progress in unfinished.items():
                # Out of the cache until the commit, so that a rollback leaves no localizer ahead of it.
                localizers = self._cache.pop(trip_id, None) or localizers_for(self._bundles.get(progress.bundle_id))
                stored_totals = _unusable(localizers)
                for finding in _advance(db, progress, localizers):
                    if isinstance(finding, Unobserved):
                        unobserved.add(db, trip_id, finding)
                    else:
                        segment = speeds.on(db, trip_id, finding.segment)
                        news.setdefault(progress.tenant, []).append((trip_id, finding.kind, finding.number, segment))
                for total in _unusable(localizers) - stored_totals:
                    unusable_views.put(db, trip_id, total)
                changes[trip_id] = _changes(db, progress, localizers)
                if changes[trip_id]["status"] is Status.PROCESSING:
                    running[trip_id] = localizers
            trips.update_all(db, changes)
            for tenant, found in news.items():  # Last, since it holds up the tenant's other writers.
                events.add(db, tenant, found)
        for trip_id, kind, *_ in chain.from_iterable(news.values()):
            metrics.CAPTURE_TO_SEGMENT.labels(kind).observe(time.time() - captured_at[trip_id])
        self._cache.update(running)
        while len(self._cache) > MAX_CACHED_TRIPS:
            del self._cache[next(iter(self._cache))]
        return Recorded(set(news), [trip_id for trip_id in captured_at if trip_id not in running])


def _store(
    db: sa.Connection, messages: Sequence[Message[Fused | TripEnd]], unfinished: dict[str, trips.Progress]
) -> None:
    scores.add(db, [(each.trip_id, each.body) for each in messages if isinstance(each.body, Fused)])
    for message in messages:
        if isinstance(end := message.body, TripEnd):
            unfinished[message.trip_id].end = end
            trips.update(db, message.trip_id, duration_s=end.duration_s, window_counts=end.window_counts)


def _advance(db: sa.Connection, progress: trips.Progress, localizers: Localizers) -> Iterator[Finding]:
    """What is newly found in the windows that now follow on without a hole."""
    for track, localizer in localizers.items():
        for window in scores.unbroken_from(db, progress.trip_id, track, localizer.windows):
            found = localizer.push(window)
            if window.index >= progress.windows_done.get(track, 0):
                yield from found
        if localizer.blind_span:  # An outage is on record while it lasts, not only once it is over.
            yield localizer.blind_span
    if progress.end and _has_all_windows(progress.end, localizers):
        for localizer in localizers.values():
            yield from localizer.finish(progress.end.duration_s)


def _unusable(localizers: Localizers) -> set[UnusableView]:
    return {total for localizer in localizers.values() for total in localizer.unusable_views}


def _has_all_windows(end: TripEnd, localizers: Localizers) -> bool:
    return all(localizers[track].windows >= count for track, count in end.window_counts.items())


def _changes(db: sa.Connection, progress: trips.Progress, localizers: Localizers) -> dict[str, object]:
    """The new values for the trip's row."""
    status = Status.PROCESSING
    if progress.end and _has_all_windows(progress.end, localizers):
        status = Status.PARTIAL if unobserved.of_trip(db, progress.trip_id) else Status.COMPLETE
    return {
        "status": status,
        "windows_done": {track: localizer.windows for track, localizer in localizers.items()},
        "processed_s": min(localizer.processed_s for localizer in localizers.values()),
    }
