"""Queries on the spans that a reviewer watched and found to be normal driving."""

import sqlalchemy as sa

from cabinscope_core.database import upsert
from cabinscope_core.database.schema import normal_spans
from cabinscope_core.results import Review, Span, plain

NORMAL = "normal"


def add(db: sa.Connection, trip_id: str, track: str, span: Span, review: Review) -> None:
    row = {"trip_id": trip_id, "track": track, "start_s": span.start_s, "end_s": span.end_s, "review": plain(review)}
    db.execute(upsert(db, normal_spans).on_conflict_do_nothing(), row)


def remove_overlapping(db: sa.Connection, trip_id: str, track: str, span: Span) -> None:
    overlaps = (normal_spans.c.start_s < span.end_s) & (normal_spans.c.end_s > span.start_s)
    db.execute(normal_spans.delete().where(normal_spans.c.trip_id == trip_id, normal_spans.c.track == track, overlaps))


def of_trip(db: sa.Connection, trip_id: str) -> dict[str, list[Span]]:
    """By track."""
    found: dict[str, list[Span]] = {}
    for row in db.execute(normal_spans.select().where(normal_spans.c.trip_id == trip_id).order_by("start_s")):
        found.setdefault(row.track, []).append(Span(NORMAL, row.start_s, row.end_s))
    return found
