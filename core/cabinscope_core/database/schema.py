"""The tables as they are today. A change here needs a migration; a test compares the two."""

import sqlalchemy as sa

metadata = sa.MetaData()


def _trip_id(*, primary_key: bool) -> sa.Column[str]:
    owner = sa.ForeignKey("trips.trip_id", ondelete="CASCADE")
    return sa.Column("trip_id", sa.String, owner, primary_key=primary_key, nullable=False)


trips = sa.Table(
    "trips",
    metadata,
    sa.Column("trip_id", sa.String, primary_key=True),
    sa.Column("tenant", sa.String, nullable=False),
    sa.Column("request_id", sa.String),
    sa.Column("vehicle_id", sa.String, nullable=False, index=True),
    sa.Column("driver_id", sa.String, nullable=False, index=True),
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
    sa.UniqueConstraint("tenant", "request_id", name="one_trip_a_request"),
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
)

# The segments of a trip are its events of the kind `ended`.
events = sa.Table(
    "events",
    metadata,
    sa.Column("tenant", sa.String, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),
    _trip_id(primary_key=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("track", sa.String, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("label", sa.String, nullable=False),
    sa.Column("start_s", sa.Double, nullable=False),
    sa.Column("end_s", sa.Double, nullable=False),
    sa.Column("confidence", sa.Double, nullable=False),
    sa.Column("views", sa.JSON, nullable=False),
    sa.Index("ix_events_trip_id", "trip_id"),
)

unobserved = sa.Table(
    "unobserved",
    metadata,
    _trip_id(primary_key=True),
    sa.Column("track", sa.String, primary_key=True),
    sa.Column("start_s", sa.Double, primary_key=True),
    sa.Column("end_s", sa.Double, nullable=False),
    sa.Column("reason", sa.String, nullable=False),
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
)

activations = sa.Table(
    "activations",
    metadata,
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("bundle_id", sa.String, nullable=False),
    sa.Column("live", sa.Boolean, nullable=False),
)
