"""The SQL store of trips, scores and segments. Each module holds the queries of one table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock

from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings


class Database:
    """Opening the database brings its tables up to date."""

    def __init__(self, settings: Settings) -> None:
        path = settings.inside_home("cabinscope.db")
        path.touch(mode=0o600)
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 60},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure_sqlite)
        # Services start together, and SQLite does not wait for its turn to switch a new file to WAL.
        with FileLock(f"{path}.lock"), self.writing() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise InputError(f"{path} was written by a newer Cabinscope: {error}") from error

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. Writers take turns, so what it reads stays true until it commits."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA secure_delete = ON")  # A removed camera's password is overwritten.
    connection.execute("PRAGMA foreign_keys = ON")
