"""A database as format 1 stored it."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from cabinscope_core import database
from cabinscope_core.database import Database, events, segments, tokens, trips
from cabinscope_core.results import Segment, SegmentFilter

ROWS = """
INSERT INTO trips (trip_id, tenant, vehicle_id, driver_id, bundle_id, status, error, created_at,
  duration_s, processed_s, views, windows_done, live)
  VALUES ('a', 't', 'van', 'd', 'b', 'processing', '', 1000, 0, 9, '[{"name": "dash"}]', '{}', true);
INSERT INTO cameras (trip_id, view, problem, settings) VALUES ('a', 'dash', '',
  '{"url": "rtsp://camera", "name": "dash", "rotate": 180, "mirror": false, "crop": [0, 0, 1, 1], "offset_s": null}');
INSERT INTO events (tenant, position, trip_id, kind, track, number, label, start_s, end_s, confidence, views) VALUES
  ('t', 1, 'a', 'started', 'main', 0, 'call', 2, 4, 0.5, '["dash"]'),
  ('t', 2, 'a', 'ended', 'main', 0, 'call', 2, 6, 0.75, '["dash"]');
INSERT INTO tenants VALUES ('t', 2);
INSERT INTO tokens (token_id, digest, tenant, scopes, created_at, revoked) VALUES ('1', 'x', 't', '["read"]', 0, false)
"""


def migrate(connection, version):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(database.__file__).with_name("migrations")))
    command.upgrade(config, version)


def check_it_opens_whole(url, settings):
    with sa.create_engine(url).begin() as connection:
        migrate(connection, "1")
        for statement in ROWS.split(";"):
            connection.exec_driver_sql(statement)
    with Database(settings).reading() as db:
        ((position, found),) = segments.page(db, "t", SegmentFilter(driver_id="d"), None, 10)
        assert (position, found.segment_id, found.start_time.timestamp()) == (2, "a-main-0", 1002)
        assert found.segment == Segment("main", "call", 2, 6, 0.75, ("dash",), "b")
        assert [each.kind for each in events.after(db, "t", 0, SegmentFilter(), limit=None)] == ["started", "ended"]
        assert [(view.name, view.rotate) for view in trips.views(db, "a", Path())] == [("dash", 180)]
        assert [grant.scopes for grant in tokens.grants(db)] == [("read",)]
