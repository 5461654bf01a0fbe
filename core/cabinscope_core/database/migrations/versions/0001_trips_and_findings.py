"""Format 1: trips with their cameras, scores and findings; tokens; and the live bundle."""

import sqlalchemy as sa
from alembic import op

from cabinscope_core.database.migrations.columns import owned_by_trip, required

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "trips",
        sa.Column("trip_id", sa.String, primary_key=True),
        sa.Column("request_id", sa.String),
        *required(sa.String, "tenant", "vehicle_id", "driver_id", "bundle_id", "status", "error"),
        *required(sa.Double, "created_at", "duration_s", "processed_s"),
        *required(sa.JSON, "views", "windows_done"),
        sa.Column("window_counts", sa.JSON),
        *required(sa.Boolean, "live"),
        sa.Column("live_until", sa.Double),
        sa.UniqueConstraint("tenant", "request_id", name="one_trip_a_request"),
    )
    op.create_table(
        "cameras",
        *required(sa.String, "trip_id", "view", "problem"),
        *required(sa.JSON, "settings"),
        sa.PrimaryKeyConstraint("trip_id", "view"),
        owned_by_trip(),
    )
    op.create_table(
        "scores",
        *required(sa.String, "trip_id", "track"),
        *required(sa.Integer, "window"),
        sa.Column("reason", sa.String),
        *required(sa.LargeBinary, "arrays"),
        sa.PrimaryKeyConstraint("trip_id", "track", "window"),
        owned_by_trip(),
    )
    op.create_table(
        "events",
        *required(sa.BigInteger, "position"),
        *required(sa.String, "tenant", "trip_id", "kind", "track", "label"),
        *required(sa.Integer, "number"),
        *required(sa.Double, "start_s", "end_s", "confidence"),
        *required(sa.JSON, "views"),
        owned_by_trip(),
        sa.PrimaryKeyConstraint("tenant", "position"),
    )
    op.create_table(
        "unobserved",
        *required(sa.String, "trip_id", "track", "reason"),
        *required(sa.Double, "start_s", "end_s"),
        sa.PrimaryKeyConstraint("trip_id", "track", "start_s"),
        owned_by_trip(),
    )
    op.create_table(
        "tenants", sa.Column("tenant", sa.String, primary_key=True), *required(sa.BigInteger, "last_position")
    )
    op.create_table(
        "tokens",
        sa.Column("token_id", sa.String, primary_key=True),
        *required(sa.String, "digest", "tenant"),
        *required(sa.JSON, "scopes"),
        *required(sa.Double, "created_at"),
        *required(sa.Boolean, "revoked"),
    )
    op.create_table(
        "activations",
        sa.Column("position", sa.Integer, primary_key=True),
        *required(sa.String, "bundle_id"),
        *required(sa.Boolean, "live"),
    )
    op.create_index("ix_tokens_digest", "tokens", ["digest"])
    for table, column in (("trips", "vehicle_id"), ("trips", "driver_id"), ("trips", "status"), ("events", "trip_id")):
        op.create_index(f"ix_{table}_{column}", table, [column])
