"""Puts trips straight into a cluster's database and storage."""

import shutil
import uuid
from dataclasses import replace

from cabinscope_core.database import Database, activations, events, trips
from cabinscope_core.results import EventKind, Segment
from cabinscope_core.storage import Storage


def trip(settings, views, spans=(), *, duration_s=60, tenant="default", track="starter", **ids):
    """A finished trip, with a segment for each label, start and end. Its views are files, or cameras."""
    trip_id = uuid.uuid4().hex
    (folder := Storage(settings, "videos").folder / trip_id).mkdir()
    if hasattr(views[0], "path"):
        copied = [
            [folder / shutil.copy(each, folder / f"{view.name}.{i}") for i, each in enumerate(view.paths)]
            for view in views
        ]
        views = [replace(view, path=first, later=later) for view, (first, *later) in zip(views, copied, strict=True)]
    with Database(settings).writing() as db:
        bundle_id = "".join(activations.history(db)[:1])
        trips.add(db, tenant, trip_id, views, bundle_id=bundle_id, duration_s=duration_s, **ids)
        trips.update(db, trip_id, status="complete", processed_s=duration_s)
        for number, span in enumerate(spans):
            segment = Segment(track, *span, 0.9, (views[0].name,), bundle_id)
            events.add(db, tenant, [(trip_id, kind, number, segment) for kind in (EventKind.STARTED, EventKind.ENDED)])
        return trips.get(db, tenant, trip_id)
