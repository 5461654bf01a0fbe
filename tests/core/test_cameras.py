import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.cameras import Camera, read_cameras, redacted
from cabinscope_core.errors import InputError

passwords = st.text(st.characters(min_codepoint=33, max_codepoint=126), max_size=12).map(lambda text: f"Zq{text}qZ")


@given(passwords)
def test_no_part_of_any_password_survives_redaction(password):
    camera = Camera(f"rtsp://admin:{password}@camera.example:554/live?channel=1")
    assert redacted(camera.url) == "rtsp://***@camera.example:554/live?channel=1"
    assert "Zq" not in repr(camera)


def test_a_password_in_the_path_is_hidden_too():
    assert (
        redacted("rtsp://cam/user=admin&password=hunter2&channel=1") == "rtsp://cam/user=admin&password=***&channel=1"
    )


def test_a_settings_file_gives_each_vehicles_cameras(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "p@ss/word")
    (tmp_path / "a.toml").write_text(
        '[vehicles.van-7]\ndriver = 41\n[vehicles.van-7.cameras.Dash]\nurl = "RTSP://me@cam/1"\n'
        'password_env = "SECRET"\nrotate = 180\noffset_s = -0.2\ncrop = [0, 0, 0.5, 1]\n'
    )
    camera = Camera("rtsp://me:p%40ss%2Fword@cam/1", "dash", rotate=180, offset_s=-0.2, crop=(0, 0, 0.5, 1))
    assert read_cameras(tmp_path / "a.toml") == {"van-7": ("41", [camera])}


def test_a_mistake_in_the_file_is_named_without_the_password(tmp_path):
    (tmp_path / "a.toml").write_text('[vehicles.a.cameras.dash]\nuri = "rtsp://me:hunter2@cam/1"\n')
    with pytest.raises(InputError, match=r"a\.toml: unknown setting vehicles\.a\.cameras\.dash\.uri$"):
        read_cameras(tmp_path / "a.toml")
