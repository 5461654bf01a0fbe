import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from safetensors import numpy as safetensors

from cabinscope_core.database import Database, schema, scores
from cabinscope_core.errors import InputError
from cabinscope_core.windows import Fused
from tests.support import format_1


def test_migrations_build_the_schema(settings):
    with Database(settings).reading() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(settings):
    with Database(settings).writing() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(InputError, match="newer Cabinscope"):
        Database(settings)


def test_a_window_that_format_2_stored_opens_with_no_faults(settings):
    with sa.create_engine(f"sqlite:///{settings.inside_home('cabinscope.db')}").begin() as db:
        format_1.migrate(db, "2")
        db.exec_driver_sql(format_1.ROWS.split(";")[0])
        db.exec_driver_sql("INSERT INTO scores VALUES ('a', 'main', 0, 'covered', ?)", (safetensors.save({}),))
    with Database(settings).reading() as db:
        assert list(scores.unbroken_from(db, "a", "main", 0)) == [Fused("main", 0, None, {}, reason="covered")]


def test_format_1_opens_whole(settings):
    format_1.check_it_opens_whole(f"sqlite:///{settings.inside_home('cabinscope.db')}", settings)
