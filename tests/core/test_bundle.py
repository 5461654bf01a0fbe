import pytest

from cabinscope_core.bundle import MANIFEST, Bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.errors import InputError
from cabinscope_core.windows import Source
from tests.support import bundles


@pytest.fixture
def copy(tmp_path):
    Bundle.open().copy_to(tmp_path / "copy")
    return tmp_path / "copy"


def edit(folder, old, new):
    text = (folder / MANIFEST).read_text()
    assert old in text
    (folder / MANIFEST).write_text(text.replace(old, new))


def test_id_follows_the_contents_and_not_the_place(copy):
    assert Bundle.open(copy).id == Bundle.open().id
    (copy / "starter.siglip.safetensors").write_bytes(b"weights")
    assert Bundle.open(copy).id != Bundle.open().id


def test_adding_prompts_is_enough_to_add_a_class(copy):
    edit(copy, "eating = [", 'reading = ["reading a book"]\neating = [')
    assert "reading" in Bundle.open(copy).tracks["starter"].labels


def test_a_manifest_saved_on_windows_reads_the_same(copy):
    (copy / MANIFEST).write_text((copy / MANIFEST).read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Bundle.open(copy).manifest == Bundle.open().manifest


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("size = 256", "sise = 256", "unknown setting tracks.starter.feeds.picture.sise"),
        ("size = 256", "size = 256\ncrop = [0, 0, 640, 480]", "fractions from 0 to 1"),
        ('background = ["normal"]', 'background = ["calm"]', "calm, is not one of normal"),
        ('feed = "picture"', 'feed = "face"', "face, is not one of picture"),
        ('"a person in a car {}."', '"a person in a car."', "needs {}"),
        ("format = 3", "format = 99", "needs a newer Cabinscope"),
        ("format = 3", "format =", "not valid TOML"),
        ("eating = 2.0", "eatin = 2.0", "eatin has a threshold but no prompts"),
        ("{ texting = 3.5 }", "{ txting = 3.5 }", "txting, is not one of normal"),
        ("follow_driver = true", "follow_driver = true\nfollow_face = true", "choose one of"),
    ],
)
def test_a_bad_manifest_gets_its_cause(copy, old, new, cause):
    edit(copy, old, new)
    with pytest.raises(InputError, match=cause):
        Bundle.open(copy)


def test_a_bundle_of_format_1_opens_with_no_shortcut(tmp_path):
    Bundle.open(bundles.RELEASED_STARTER).copy_to(copy := tmp_path / "copy")
    edit(copy, "format = 2", "format = 1")
    edit(copy, "int8 = true\n", "")
    assert not Bundle.open(copy).tracks["starter"].models["siglip"].int8


def test_copying_never_overwrites(copy):
    with pytest.raises(InputError, match="already exists"):
        Bundle.open().copy_to(copy)


def test_the_store_keeps_a_bundle_whose_original_changes(copy, settings):
    stored = BundleStore(settings).add(Bundle.open(copy))
    edit(copy, "margin = 1.5", "margin = 9.0")
    assert BundleStore(settings).get(stored.id).manifest == Bundle.open().manifest


def test_a_one_view_bundle_takes_any_name():
    manifest = bundles.manifest(main=bundles.track(feeds={"a": {"size": 8, "view": "dash"}}))
    assert manifest.sources(["cabin"]) == {"main": [Source("a", "cabin")]}


def test_a_view_that_no_feed_reads_is_refused():
    feeds = {view: {"size": 8, "view": view} for view in ("dash", "rear")}
    with pytest.raises(InputError, match=r"unknown view side.*dash, rear"):
        bundles.manifest(main=bundles.track(feeds=feeds)).sources(["dash", "side"])
