"""Format 1: trips with their cameras, scores and findings; tokens; and the live bundle."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "trips",
        sa.Column("trip_id", sa.String, primary_key=True),
        sa.Column("request_id", sa.String),
        *_required(sa.String, "tenant", "vehicle_id", "driver_id", "bundle_id", "status", "error"),
        *_required(sa.Double, "created_at", "duration_s", "processed_s"),
        *_required(sa.JSON, "views", "windows_done"),
        sa.Column("window_counts", sa.JSON),
        *_required(sa.Boolean, "live"),
        sa.Column("live_until", sa.Double),
        sa.UniqueConstraint("tenant", "request_id", name="one_trip_a_request"),
    )
    op.create_table(
        "cameras",
        *_required(sa.String, "trip_id", "view", "problem"),
        *_required(sa.JSON, "settings"),
        sa.PrimaryKeyConstraint("trip_id", "view"),
        _owned_by_trip(),
    )
    op.create_table(
        "scores",
        *_required(sa.String, "trip_id", "track"),
        *_required(sa.Integer, "window"),
        sa.Column("reason", sa.String),
        *_required(sa.LargeBinary, "arrays"),
        sa.PrimaryKeyConstraint("trip_id", "track", "window"),
        _owned_by_trip(),
    )
    op.create_table(
        "events",
        *_required(sa.BigInteger, "position"),
        *_required(sa.String, "tenant", "trip_id", "kind", "track", "label"),
        *_required(sa.Integer, "number"),
        *_required(sa.Double, "start_s", "end_s", "confidence"),
        *_required(sa.JSON, "views"),
        _owned_by_trip(),
        sa.PrimaryKeyConstraint("tenant", "position"),
    )
    op.create_table(
        "unobserved",
        *_required(sa.String, "trip_id", "track", "reason"),
        *_required(sa.Double, "start_s", "end_s"),
        sa.PrimaryKeyConstraint("trip_id", "track", "start_s"),
        _owned_by_trip(),
    )
    op.create_table(
        "tenants", sa.Column("tenant", sa.String, primary_key=True), *_required(sa.BigInteger, "last_position")
    )
    op.create_table(
        "tokens",
        sa.Column("token_id", sa.String, primary_key=True),
        *_required(sa.String, "digest", "tenant"),
        *_required(sa.JSON, "scopes"),
        *_required(sa.Double, "created_at"),
        *_required(sa.Boolean, "revoked"),
    )
    op.create_table(
        "activations",
        sa.Column("position", sa.Integer, primary_key=True),
        *_required(sa.String, "bundle_id"),
        *_required(sa.Boolean, "live"),
    )
    op.create_index("ix_tokens_digest", "tokens", ["digest"])
    for table, column in (("trips", "vehicle_id"), ("trips", "driver_id"), ("trips", "status"), ("events", "trip_id")):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _required(kind: type[sa.types.TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _owned_by_trip() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["trip_id"], ["trips.trip_id"], ondelete="CASCADE")
