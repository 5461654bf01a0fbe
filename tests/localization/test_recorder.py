import uuid
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cabinscope_core.bundle import write_bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.codec import Message
from cabinscope_core.database import Database, events, trips, unobserved, unusable_views
from cabinscope_core.results import Reason, SegmentFilter, UnusableView
from cabinscope_core.settings import Settings
from cabinscope_core.views import View
from cabinscope_core.windows import TripEnd
from cabinscope_localization.recorder import Recorder
from cabinscope_training import fitted_bundles
from tests.support import bundles

SCRIPT = "0000000111111100??22222000000000000111111"
WINDOWS = [
    replace(window, faults={"rear": Reason.COVERED} if window.index % 4 == 0 else {})
    for window in bundles.windows(SCRIPT)
]
BODIES = [*WINDOWS, TripEnd(len(SCRIPT), {"main": len(SCRIPT)})]


@pytest.fixture(scope="module", params=["viterbi", "ranker"])
def record(tmp_path_factory, request):
    """Records a new trip from batches, each given to one of some replicas; returns all that was stored."""
    home = tmp_path_factory.mktemp("home")
    database, store = Database(Settings(home=home)), BundleStore(Settings(home=home))
    bundle = write_bundle(bundles.manifest(), home / "bundle", [])
    if request.param == "ranker":
        bundle = fitted_bundles.write(bundle, "main", request.getfixturevalue("fitted"), home / "fitted")
    store.add(bundle)

    def run(batches):
        trip_id, replicas = uuid.uuid4().hex, {}
        with database.writing() as db:
            trips.add(db, "t", trip_id, [View(Path("unused"))], bundle_id=bundle.id)
        for replica, bodies in batches:
            recorder = replicas.setdefault(replica, Recorder(database, store))
            recorder.record([Message(trip_id, bundle.id, 0, body) for body in bodies])
        with database.reading() as db:
            stored = events.after(db, "t", 0, SegmentFilter(trip_id), limit=None)
            told = [(event.kind, event.segment_id.removeprefix(trip_id), event.segment) for event in stored]
            return (
                trips.get(db, "t", trip_id).status,
                told,
                unobserved.of_trip(db, trip_id),
                unusable_views.of_trip(db, trip_id),
            )

    return run


@settings(max_examples=25)
@given(st.permutations(BODIES + BODIES[::3]), st.randoms())
def test_order_repeats_batching_and_restarts_change_nothing(record, bodies, random):
    cuts = [0, *sorted(random.sample(range(1, len(bodies)), 8)), len(bodies)]
    batches = [(random.randrange(4), bodies[cuts[i] : cuts[i + 1]]) for i in range(9)]
    assert record(batches) == record([(0, BODIES)])


def test_a_trip_is_not_finished_while_a_window_is_missing(record):
    assert record([(0, BODIES[:20] + BODIES[21:])])[0] == "processing"
    status, told, unobserved, unusable = record([(0, BODIES)])
    assert (status, len(unobserved)) == ("partial", 1)
    assert unusable == [UnusableView("main", "rear", "covered", 11)]
    assert [segment.start_s for kind, _, segment in told if kind == "ended"] == [7, 18, 35]
