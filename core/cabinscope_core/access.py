"""Who is calling, and whether they may. Each gRPC method starts here, and gets the only tenant that it may touch."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc
import sqlalchemy as sa

from cabinscope_core.database import Database, tokens
from cabinscope_core.database.tokens import Grant, Scope
from cabinscope_core.errors import ForbiddenError, InputError, UnauthenticatedError, UnavailableError
from cabinscope_core.rpc import errors_as_status
from cabinscope_core.settings import Settings, is_loopback

DEFAULT_TENANT = "default"
"""Whose the calls are while a cluster on loopback has no tokens."""


class Access:
    def __init__(self, settings: Settings, database: Database) -> None:
        """Refuses settings under which the API would be open, or its tokens readable, beyond this machine."""
        self._database, self._local = database, is_loopback(settings.api_host)
        if self._local:
            return
        with database.reading() as db:
            if not tokens.exist(db):
                raise InputError(f"listening on {settings.api_host} needs tokens: run `cabinscope token create` first")
        if not (settings.tls_cert or settings.allow_plaintext):
            raise InputError(
                f"listening on {settings.api_host} needs CABINSCOPE_TLS_CERT and CABINSCOPE_TLS_KEY, "
                "or CABINSCOPE_ALLOW_PLAINTEXT=true if something else encrypts the way here"
            )

    @contextmanager
    def call(self, context: grpc.ServicerContext, scope: Scope) -> Iterator[str]:
        """Yields the caller's tenant, and ends the call with the status code of any error of ours."""
        with errors_as_status(context):
            try:
                yield self.grant(context, scope).tenant
            except sa.exc.OperationalError as error:
                raise UnavailableError("the database is not available") from error

    def is_open(self) -> bool:
        """Whether a call needs no token."""
        with self._database.reading() as db:
            return self._local and not tokens.exist(db)

    def grant(self, context: grpc.ServicerContext, scope: Scope) -> Grant:
        header = next((str(value) for key, value in context.invocation_metadata() if key == "authorization"), "")
        if not header and self.is_open():
            return Grant("", DEFAULT_TENANT, (Scope.ADMIN,), 0, False, "")
        with self._database.reading() as db:
            grant = tokens.grant_of(db, header.rpartition(" ")[2])
        if grant is None:
            raise UnauthenticatedError(
                "the token is unknown or revoked" if header else "this cluster needs a token: set CABINSCOPE_TOKEN"
            )
        if not grant.allows(scope):
            raise ForbiddenError(f"this call needs a token with the scope {scope}")
        return grant
