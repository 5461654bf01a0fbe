"""Which bundle a cluster starts on after an upgrade."""

import pytest

from cabinscope_core.bundle import Bundle
from cabinscope_core.bundle_store import EARLIER_STARTERS, BundleStore
from cabinscope_core.cameras import Camera
from cabinscope_core.database import Database, activations, cameras
from tests.support import bundles

OLD, NEW = Bundle.open(bundles.RELEASED_STARTER), Bundle.open()


@pytest.fixture
def started_after(settings):
    """The id of the bundle on which a service starts, in a cluster that has had these."""
    database = Database(settings)

    def start(*history, named=None):
        store = BundleStore(settings.model_copy(update={"bundle": named}))
        with database.writing() as db:
            for bundle in history:
                activations.add(db, store.add(bundle).id, live=True)
            cameras.replace_all(db, "t", "van", "d", [Camera("rtsp://camera/1")], history[-1].id)
        live = store.start_with_one(database)
        with database.reading() as db:
            assert cameras.open_trip(db, "t", "van").bundle_id == live.id
        return live.id

    return start


@pytest.mark.parametrize("named", [None, "starter"])
def test_an_earlier_starter_gives_way_to_todays_on_live_vehicles_too(started_after, named):
    assert OLD.id in EARLIER_STARTERS
    assert started_after(OLD, named=named) == NEW.id


def test_a_users_own_bundle_stays(started_after, ball_bundle):
    own = Bundle.open(ball_bundle)
    assert started_after(OLD, own) == own.id


def test_a_roll_back_to_the_earlier_starter_survives_a_restart(started_after):
    assert started_after(OLD, NEW, OLD) == OLD.id


def test_a_copy_of_the_earlier_starter_that_the_settings_name_stays(started_after):
    assert started_after(OLD, named=str(OLD.folder)) == OLD.id
