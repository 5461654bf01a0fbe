"""Format 2: segments with verdicts, speed samples, named tokens, and what erasing needs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from cabinscope_core.database.migrations.columns import owned_by_trip, required

revision = "2"
down_revision = "1"

_INDEXES = {
    "trips_in_order": "tenant created_at trip_id",
    "trips_of_vehicle": "tenant vehicle_id created_at trip_id",
    "trips_of_driver": "tenant driver_id created_at trip_id",
    "events_of_segment": "trip_id track number",
    "segments_in_order": "tenant position label verdict created_at live start_s end_s confidence top_speed_kmh track",
    "segments_of_vehicle": "tenant vehicle_id position",
    "segments_of_driver": "tenant driver_id position",
    "segments_of_trip": "tenant trip_id position label verdict",
}


def upgrade() -> None:
    op.add_column("trips", sa.Column("has_video", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("tokens", sa.Column("name", sa.String, nullable=False, server_default=""))
    for column in _new_in_a_segment():
        op.add_column("events", column)
    _create_tables()
    of_event = "tenant, position, trip_id, track, number, label, start_s, end_s, confidence, views"
    op.execute(
        f"INSERT INTO segments ({of_event}, vehicle_id, driver_id, created_at, live) "
        f"SELECT events.{of_event.replace(', ', ', events.')}, vehicle_id, driver_id, created_at, live "
        "FROM events JOIN trips USING (trip_id) WHERE kind = 'ended' ORDER BY events.tenant, position"
    )
    for name in ("ix_trips_vehicle_id", "ix_trips_driver_id", "ix_events_trip_id"):
        op.drop_index(name)
    for name, columns in _INDEXES.items():
        op.create_index(name, name.partition("_")[0], columns.split())
    _place_live_views()


def _new_in_a_segment() -> list[sa.Column[Any]]:
    return [
        sa.Column("top_speed_kmh", sa.Double),
        sa.Column("verdict", sa.String, nullable=False, server_default="unreviewed"),
        sa.Column("review", sa.JSON),
    ]


def _create_tables() -> None:
    op.create_table(
        "segments",
        *required(sa.String, "trip_id", "track", "tenant", "vehicle_id", "driver_id", "label"),
        *required(sa.Integer, "number"),
        *required(sa.BigInteger, "position"),
        *required(sa.Double, "created_at", "start_s", "end_s", "confidence"),
        *required(sa.Boolean, "live"),
        *required(sa.JSON, "views"),
        *_new_in_a_segment(),
        sa.PrimaryKeyConstraint("trip_id", "track", "number"),
        owned_by_trip(),
    )
    op.create_table(
        "normal_spans",
        *required(sa.String, "trip_id", "track"),
        *required(sa.Double, "start_s", "end_s"),
        *required(sa.JSON, "review"),
        sa.PrimaryKeyConstraint("trip_id", "track", "start_s", "end_s"),
        owned_by_trip(),
    )
    op.create_table(
        "speeds",
        *required(sa.String, "trip_id"),
        *required(sa.Double, "offset_s", "speed_kmh"),
        sa.PrimaryKeyConstraint("trip_id", "offset_s"),
        owned_by_trip(),
    )
    op.create_table(
        "copies",
        *required(sa.String, "copy_id", "trip_id", "kind", "folder", "tenant", "vehicle_id", "driver_id"),
        sa.PrimaryKeyConstraint("copy_id", "trip_id"),
    )
    op.create_table("erasures", sa.Column("trip_id", sa.String, primary_key=True))


def _place_live_views() -> None:
    """An open trip will keep video from now on, and must still know which way is up once its cameras have gone."""
    trips = sa.table("trips", sa.column("trip_id"), sa.column("views", sa.JSON))
    cameras = sa.table("cameras", sa.column("trip_id"), sa.column("view"), sa.column("settings", sa.JSON))
    views: dict[str, list[dict[str, Any]]] = {}
    for trip_id, _, settings in op.get_bind().execute(cameras.select().order_by(cameras.c.view)):
        views.setdefault(trip_id, []).append({name: value for name, value in settings.items() if name != "url"})
    for trip_id, placed in views.items():
        op.get_bind().execute(trips.update().where(trips.c.trip_id == trip_id).values(views=placed))
