import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cabinscope_core.database import Database, schema
from cabinscope_core.errors import InputError
from tests.support import format_1


def test_migrations_build_the_schema(settings):
    with Database(settings).reading() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(settings):
    with Database(settings).writing() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(InputError, match="newer Cabinscope"):
        Database(settings)


def test_format_1_opens_whole(settings):
    format_1.check_it_opens_whole(f"sqlite:///{settings.inside_home('cabinscope.db')}", settings)
