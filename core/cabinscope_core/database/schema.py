"""The tables as they are today. A change here needs a migration; a test compares the two."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def _trip_id(*, primary_key: bool) -> sa.Column[str]:
    owner = sa.ForeignKey("trips.trip_id", ondelete="CASCADE")
    return sa.Column("trip_id", sa.String, owner, primary_key=primary_key, nullable=False)


def _segment_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("label", sa.String, nullable=False),
        sa.Column("start_s", sa.Double, nullable=False),
        sa.Column("end_s", sa.Double, nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.Column("views", sa.JSON, nullable=False),
        sa.Column("top_speed_kmh", sa.Double),
        sa.Column("verdict", sa.String, nullable=False, server_default="unreviewed"),
        sa.Column("review", sa.JSON(none_as_null=True)),
    ]


trips = sa.Table(
    "trips",
    metadata,
    sa.Column("trip_id", sa.String, primary_key=True),
    sa.Column("tenant", sa.String, nullable=False),
    sa.Column("request_id", sa.String),
    sa.Column("vehicle_id", sa.String, nullable=False),
    sa.Column("driver_id", sa.String, nullable=False),
    sa.Column("bundle_id", sa.String, nullable=False),
    sa.Column("views", sa.JSON, nullable=False),
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("duration_s", sa.Double, nullable=False),
    sa.Column("processed_s", sa.Double, nullable=False),
    sa.Column("error", sa.String, nullable=False),
    sa.Column("windows_done", sa.JSON, nullable=False),
    sa.Column("window_counts", sa.JSON),
    sa.Column("live", sa.Boolean, nullable=False),
    sa.Column("live_until", sa.Double),
    sa.Column("has_video", sa.Boolean, nullable=False, server_default=sa.true()),
    sa.UniqueConstraint("tenant", "request_id", name="one_trip_a_request"),
    sa.Index("trips_in_order", "tenant", "created_at", "trip_id"),
    sa.Index("trips_of_vehicle", "tenant", "vehicle_id", "created_at", "trip_id"),
    sa.Index("trips_of_driver", "tenant", "driver_id", "created_at", "trip_id"),
)

cameras = sa.Table(
    "cameras",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("view", sa.String, primary_key=True),
    sa.Column("settings", sa.JSON, nullable=False),
    sa.Column("problem", sa.String, nullable=False),
)

scores = sa.Table(
    "scores",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("track", sa.String, primary_key=True),
    sa.Column("window", sa.Integer, primary_key=True),
    sa.Column("reason", sa.String),
    sa.Column("arrays", sa.LargeBinary, nullable=False),
    sa.Column("faults", sa.JSON(none_as_null=True)),
)

# What watchers are told. No row here ever changes, so this is also the record of every verdict.
events = sa.Table(
    "events",
    metadata,
    sa.Column("tenant", sa.String, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),
    _trip_id(primary_key=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("track", sa.String, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    *_segment_columns(),
    sa.Index("events_of_segment", "trip_id", "track", "number"),
)

# Each segment that has ended, as it now stands, at the position of that event. It repeats what filters ask of its trip,
# and `segments_in_order` holds all that they ask, so that even one which matches nothing reads a single index.
_FILTERED = ("label", "verdict", "created_at", "live", "start_s", "end_s", "confidence", "top_speed_kmh", "track")
segments = sa.Table(
    "segments",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("track", sa.String, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("tenant", sa.String, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("vehicle_id", sa.String, nullable=False),
    sa.Column("driver_id", sa.String, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("live", sa.Boolean, nullable=False),
    *_segment_columns(),
    sa.Index("segments_in_order", "tenant", "position", *_FILTERED),
    sa.Index("segments_of_vehicle", "tenant", "vehicle_id", "position"),
    sa.Index("segments_of_driver", "tenant", "driver_id", "position"),
    sa.Index("segments_of_trip", "tenant", "trip_id", "position", "label", "verdict"),
)

normal_spans = sa.Table(
    "normal_spans",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("track", sa.String, primary_key=True),
    sa.Column("start_s", sa.Double, primary_key=True),
    sa.Column("end_s", sa.Double, primary_key=True),
    sa.Column("review", sa.JSON, nullable=False),
)

speeds = sa.Table(
    "speeds",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("offset_s", sa.Double, primary_key=True),
    sa.Column("speed_kmh", sa.Double, nullable=False),
)

# The exports and bundles that drew on a trip. A row outlives a trip that has expired, since they do too.
copies = sa.Table(
    "copies",
    metadata,
    sa.Column("copy_id", sa.String, primary_key=True),
    sa.Column("trip_id", sa.String, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("folder", sa.String, nullable=False),
    sa.Column("tenant", sa.String, nullable=False),
    sa.Column("vehicle_id", sa.String, nullable=False),
    sa.Column("driver_id", sa.String, nullable=False),
)

# Trips whose rows have gone, until their files and queued work have gone too.
erasures = sa.Table("erasures", metadata, sa.Column("trip_id", sa.String, primary_key=True))

unobserved = sa.Table(
    "unobserved",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("track", sa.String, primary_key=True),
    sa.Column("start_s", sa.Double, primary_key=True),
    sa.Column("end_s", sa.Double, nullable=False),
    sa.Column("reason", sa.String, nullable=False),
)

unusable_views = sa.Table(
    "unusable_views",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("track", sa.String, primary_key=True),
    sa.Column("view", sa.String, primary_key=True),
    sa.Column("reason", sa.String, primary_key=True),
    sa.Column("duration_s", sa.Double, nullable=False),
)

# Each tenant's events are numbered by its row here, whose lock makes them commit in the order of their positions.
tenants = sa.Table(
    "tenants",
    metadata,
    sa.Column("tenant", sa.String, primary_key=True),
    sa.Column("last_position", sa.BigInteger, nullable=False),
)

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("token_id", sa.String, primary_key=True),
    sa.Column("digest", sa.String, nullable=False, index=True),
    sa.Column("tenant", sa.String, nullable=False),
    sa.Column("scopes", sa.JSON, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("revoked", sa.Boolean, nullable=False),
    sa.Column("name", sa.String, nullable=False, server_default=""),
)

activations = sa.Table(
    "activations",
    metadata,
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("bundle_id", sa.String, nullable=False),
    sa.Column("live", sa.Boolean, nullable=False),
)
