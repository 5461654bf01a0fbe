"""Shorthand for migrations. A change here would change what the old ones do."""

from typing import Any

import sqlalchemy as sa


def required(kind: type[sa.types.TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def owned_by_trip() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["trip_id"], ["trips.trip_id"], ondelete="CASCADE")
