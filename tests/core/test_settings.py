import pytest

from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("CABINSCOPE_INGEST_PROT", "1", "unknown setting CABINSCOPE_INGEST_PROT"), ("CABINSCOPE_DEVICE", "tpu", "device")],
)
def test_a_bad_variable_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause):
        Settings.from_environment()


def test_a_child_gets_the_same_settings(monkeypatch, settings):
    for name, value in settings.to_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings.from_environment().model_dump() == settings.model_dump()


def test_each_home_has_its_own_private_password(tmp_path):
    one, other = Settings(home=tmp_path / "one"), Settings(home=tmp_path / "other")
    assert one.redis_password() == one.redis_password() != other.redis_password()
    assert one.inside_home("redis-password").stat().st_mode & 0o077 == 0
