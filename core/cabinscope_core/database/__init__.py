"""The SQL store, on SQLite or PostgreSQL. Each module holds the queries of one table."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.settings import Settings

_MIGRATING = threading.Lock()  # Alembic keeps its state in globals.


class Database:
    """Opening the database brings its tables up to date."""

    def __init__(self, settings: Settings) -> None:
        path = settings.inside_home("cabinscope.db")
        self._engine = _postgresql(settings.database_url) if settings.database_url else _sqlite(path)
        self._turn = threading.Lock()
        try:
            # Services start together, and SQLite does not wait for its turn to switch a new file to WAL.
            with _MIGRATING, FileLock(f"{path}.lock"), self.writing() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
                command.upgrade(config, "head")
        except CommandError as error:
            raise InputError(f"the database was written by a newer Cabinscope: {error}") from error
        except sa.exc.DBAPIError as error:
            raise UnavailableError(f"cannot open the database: {error.orig}") from error

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, *, in_turn: bool = True) -> Iterator[sa.Connection]:
        """One transaction. Writers take turns, so what it reads stays true until it commits.

        A writer that locks its own rows can do without its turn, on PostgreSQL.
        """
        is_sqlite = self._engine.dialect.name == "sqlite"
        # SQLite's own wait is a sleep of growing length, so this process's writers queue here instead.
        with self._turn if is_sqlite else nullcontext(), self._engine.begin() as connection:
            if is_sqlite or in_turn:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite else "SELECT pg_advisory_xact_lock(1)")
            yield connection

    def compact(self) -> None:
        """Leave nothing that was deleted in SQLite's files. Writers wait meanwhile."""
        if self._engine.dialect.name == "sqlite":
            with self._turn, self._engine.connect() as connection:
                # Deleting overwrites a row, but not the copies that were left behind when its page split.
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise UnavailableError("a reader is holding the database's log open; try again")


def upsert(db: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can be told what to do on a conflict."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def _sqlite(path: Path) -> sa.Engine:
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA secure_delete = ON")  # A removed camera's password is overwritten.
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA mmap_size = 2000000000")  # Long scans then need no system call a page.

    path.touch(mode=0o600)
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(url, connect_args={"timeout": 60}, pool_size=16, max_overflow=-1, hide_parameters=True)
    sa.event.listen(engine, "connect", configure)
    return engine


def _postgresql(url: str) -> sa.Engine:
    try:
        return sa.create_engine(f"postgresql+psycopg://{url.split('://', 1)[1]}", pool_size=10, hide_parameters=True)
    except ImportError as error:
        raise InputError("PostgreSQL needs the extra `scale-out`: pip install '.[scale-out]'") from error
