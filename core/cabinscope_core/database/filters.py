"""A `SegmentFilter` as SQL. `rows` are events or segments, and `whose` has the columns of their trips."""

import sqlalchemy as sa

from cabinscope_core.results import SegmentFilter

Conditions = list[sa.ColumnElement[bool]]


def on_trip(whose: sa.FromClause, wanted: SegmentFilter) -> Conditions:
    exact = {"trip_id": wanted.trip_id, "vehicle_id": wanted.vehicle_id, "driver_id": wanted.driver_id}
    conditions = [whose.c[name] == value for name, value in exact.items() if value]
    if wanted.since:
        conditions.append(whose.c.created_at >= wanted.since.timestamp())
    if wanted.until:
        conditions.append(whose.c.created_at < wanted.until.timestamp())
    return conditions


def on_start(rows: sa.FromClause, whose: sa.FromClause, wanted: SegmentFilter) -> Conditions:
    started_at = whose.c.created_at + sa.case((whose.c.live, rows.c.start_s), else_=0)
    conditions = [started_at >= wanted.after.timestamp()] if wanted.after else []
    if wanted.before:
        conditions.append(started_at < wanted.before.timestamp())
    return conditions


def on_kind(rows: sa.FromClause, wanted: SegmentFilter) -> Conditions:
    conditions = [rows.c.track == wanted.track] if wanted.track else []
    for column, allowed in ((rows.c.label, wanted.labels), (rows.c.verdict, wanted.verdicts)):
        if allowed:
            conditions.append(column.in_(allowed))
    return conditions


def on_thresholds(rows: sa.FromClause, wanted: SegmentFilter) -> Conditions:
    """These can hold for one of a segment's events and not for the next."""
    speed = rows.c.top_speed_kmh
    tests = (
        (wanted.min_speed_kmh, (speed >= wanted.min_speed_kmh) | speed.is_(None)),
        (wanted.min_confidence, rows.c.confidence >= wanted.min_confidence),
        (wanted.min_duration_s, rows.c.end_s - rows.c.start_s >= wanted.min_duration_s - 1e-6),  # 8.2 - 5.2 < 3
    )
    return [test for threshold, test in tests if threshold]
