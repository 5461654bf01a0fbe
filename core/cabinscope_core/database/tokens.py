"""Queries on access tokens. Only a token's hash is stored; with 256 random bits in it, a fast hash is enough."""

import hashlib
import secrets
import time
from collections.abc import Collection
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from cabinscope_core.database.schema import tokens
from cabinscope_core.errors import NotFoundError


class Scope(StrEnum):
    """`review` includes `read`, and `admin` includes them all."""

    UPLOAD = "upload"
    READ = "read"
    REVIEW = "review"
    ADMIN = "admin"


class Grant(NamedTuple):
    """What a token allows. Its id is no secret."""

    token_id: str
    tenant: str
    scopes: tuple[str, ...]
    created_at: float
    revoked: bool
    name: str

    def allows(self, scope: Scope) -> bool:
        return bool({scope, Scope.ADMIN, *[Scope.REVIEW] * (scope is Scope.READ)} & set(self.scopes))


def create(db: sa.Connection, tenant: str, scopes: Collection[Scope], name: str = "") -> str:
    """The new token, which cannot be had again."""
    token_id = secrets.token_hex(4)
    token = f"cs_{token_id}_{secrets.token_urlsafe(32)}"
    row = {"token_id": token_id, "tenant": tenant, "scopes": sorted(set(scopes)), "digest": _digest(token)}
    db.execute(tokens.insert().values(**row, name=name, created_at=time.time(), revoked=False))
    return token


def grant_of(db: sa.Connection, token: str) -> Grant | None:
    row = db.execute(tokens.select().where(tokens.c.digest == _digest(token), ~tokens.c.revoked)).first()
    return _grant(row) if row else None


def exist(db: sa.Connection) -> bool:
    """Revoked ones count, so that revoking the last token does not open the cluster to everyone."""
    return db.execute(tokens.select().limit(1)).first() is not None


def grants(db: sa.Connection) -> list[Grant]:
    return [_grant(row) for row in db.execute(tokens.select().order_by(tokens.c.created_at))]


def revoke(db: sa.Connection, token_id: str) -> None:
    if not db.execute(tokens.update().where(tokens.c.token_id == token_id).values(revoked=True)).rowcount:
        raise NotFoundError("no token has that id; `cabinscope token list` shows them")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _grant(row: sa.Row[Any]) -> Grant:
    return Grant(row.token_id, row.tenant, tuple(row.scopes), row.created_at, row.revoked, row.name)
