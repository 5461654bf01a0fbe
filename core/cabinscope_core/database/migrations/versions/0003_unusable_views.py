"""Format 3: how long each view was unusable, and why."""

import sqlalchemy as sa
from alembic import op

from cabinscope_core.database.migrations.columns import owned_by_trip, required

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("scores", sa.Column("faults", sa.JSON))
    op.create_table(
        "unusable_views",
        *required(sa.String, "trip_id", "track", "view", "reason"),
        *required(sa.Double, "duration_s"),
        sa.PrimaryKeyConstraint("trip_id", "track", "view", "reason"),
        owned_by_trip(),
    )
