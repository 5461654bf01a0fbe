"""Which live video is kept, and what expires."""

import time

import pytest

from cabinscope import Camera, EventKind, Segment, View
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, events, schema, scores, speeds, trips
from cabinscope_core.speeds import SpeedSample
from cabinscope_core.storage import Storage
from cabinscope_ingest.erasing import Eraser
from cabinscope_ingest.evidence import sort_spool, spool
from cabinscope_ingest.retention import sweep
from tests.support import bundles, stored


def test_video_around_a_segment_is_kept_and_the_rest_goes_once_no_segment_can_claim_it(settings):
    database, storage = Database(settings), Storage(settings, "videos")
    trip_id = stored.trip(settings, [Camera("rtsp://camera")], [("call", 32, 38)], duration_s=400).trip_id
    (folder := spool(settings) / trip_id).mkdir(parents=True)
    for start_s in range(0, 400, 10):
        (folder / f"cabin.{start_s}000.{start_s + 10}000.nut").touch()

    def after(kind, **columns):
        with database.writing() as db:
            events.add(db, "default", [(trip_id, kind, 1, Segment("starter", "call", 200, 203, 1, (), ""))])
            trips.update(db, trip_id, **columns)
        sort_spool(settings, database, storage)
        return [
            sorted(int(path.name.split(".")[1]) // 1000 for path in each.iterdir())
            for each in (storage.folder / trip_id, folder)
        ]

    assert after(EventKind.STARTED, status="processing") == [[20, 30, 40], list(range(130, 400, 10))]
    assert after(EventKind.WITHDRAWN, status="processing") == [[20, 30, 40], list(range(330, 400, 10))]
    assert after(EventKind.REVIEWED, status="complete") == [[20, 30, 40], []]


@pytest.mark.parametrize(
    ("setting", "gone"),
    [
        (None, set()),
        ("video", {"upload"}),
        ("evidence", {"live"}),
        ("scores", {"scores"}),
        ("speeds", {"speeds"}),
        ("trips", {"upload", "live", "scores", "speeds", "segments"}),
    ],
)
def test_each_kind_of_data_expires_by_its_own_setting_alone(settings, ball_video, setting, gone):
    database, storage = Database(settings), Storage(settings, "videos")
    BundleStore(settings).start_with_one(database)

    def aged(days, status):
        ids = [
            stored.trip(settings, [each], [("call", 1, 2)]).trip_id
            for each in (View(ball_video), Camera("rtsp://camera"))
        ]
        with database.writing() as db:
            scores.add(db, [(ids[0], *bundles.windows("0"))])
            speeds.add(db, ids[0], [SpeedSample(0, 0)])
            trips.update_all(db, dict.fromkeys(ids, {"created_at": time.time() - days * 86_400, "status": status}))  # noqa: RUF024
        return ids

    def missing(upload, live):
        with database.reading() as db:
            tables = (schema.scores, schema.speeds, schema.segments)
            rows = {each.name for each in tables if not db.execute(each.select().where(each.c.trip_id == upload)).all()}
        return rows | {
            kind for kind, name in (("upload", upload), ("live", live)) if not (storage.folder / name).exists()
        }

    old, recent, unfinished = aged(31, "complete"), aged(29, "complete"), aged(31, "processing")
    sweep(settings.model_copy(update={f"keep_{setting}_days": 30} if setting else {}), database, storage)
    Eraser(settings, database, None).finish()
    assert (missing(*old), missing(*recent), missing(*unfinished)) == (gone, set(), set())
