"""Queries on which bundle new trips get. A bundle is proposed, and goes live once its models have answered."""

import sqlalchemy as sa

from cabinscope_core.database.schema import activations, trips
from cabinscope_core.results import Status


def add(db: sa.Connection, bundle_id: str, *, live: bool) -> None:
    """Any earlier proposal is dropped."""
    withdraw(db)
    if history(db)[:1] != [bundle_id]:
        db.execute(activations.insert().values(bundle_id=bundle_id, live=live))


def withdraw(db: sa.Connection) -> None:
    db.execute(activations.delete().where(~activations.c.live))


def confirm(db: sa.Connection, bundle_id: str) -> None:
    db.execute(activations.update().where(activations.c.bundle_id == bundle_id, ~activations.c.live).values(live=True))


def history(db: sa.Connection) -> list[str]:
    """The live bundle and the one before it, as far as there are any."""
    query = sa.select(activations.c.bundle_id).where(activations.c.live).order_by(activations.c.position.desc())
    return list(db.scalars(query.limit(2)))


def proposed(db: sa.Connection) -> list[str]:
    return list(db.scalars(sa.select(activations.c.bundle_id).where(~activations.c.live)))


def in_use(db: sa.Connection) -> set[str]:
    """The live bundle, a proposed one, and each on which an unfinished trip began."""
    begun = db.scalars(sa.select(trips.c.bundle_id).where(trips.c.status == Status.PROCESSING).distinct())
    return {*history(db)[:1], *proposed(db), *begun}


def ever(db: sa.Connection) -> list[str]:
    return list(db.scalars(sa.select(activations.c.bundle_id).distinct()))
