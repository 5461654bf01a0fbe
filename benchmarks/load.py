"""What the bus, fusion, localization and SQLite carry, with the models taken out.

Each vehicle sends one window a second: generated scores of three views over 16 labels, with an activity every minute.
"""

import argparse
import json
import tempfile
import time
import zlib
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa

from cabinscope.cluster.addresses import PORTS, with_ports
from cabinscope.cluster.child import Child
from cabinscope.cluster.roles import Role
from cabinscope_core.bundle import write_bundle
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.bus import Bus, Stream, trip_key
from cabinscope_core.cameras import Camera
from cabinscope_core.codec import Message, encode
from cabinscope_core.database import Database, events, schema, trips
from cabinscope_core.settings import Settings
from cabinscope_core.windows import Scores, Source
from cabinscope_training.presets import AI_CITY_LABELS
from tests.support import bundles

VIEWS = ("dash", "rear", "right")
TICKS = 20


def scores(trip_id: str, second: int) -> Scores:
    lap, moment = divmod(second + zlib.crc32(trip_id.encode()), 60)
    probabilities = np.full(16, 0.01, np.float32)
    probabilities[1 + lap % 15 if moment < 10 else 0] = 0.85
    return Scores("main", second, {Source("picture", view): probabilities for view in VIEWS})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=90)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = with_ports(Settings.from_environment(home=folder / "home"), PORTS)
        manifest = bundles.manifest(main=bundles.track(AI_CITY_LABELS))
        bundle, database = BundleStore(settings).add(write_bundle(manifest, folder / "bundle", [])), Database(settings)
        ids = [f"trip-{number}" for number in range(arguments.vehicles)]
        with database.writing() as db:
            for trip_id in ids:
                trips.add(db, "fleet", trip_id, [Camera("rtsp://unused", view) for view in VIEWS], bundle_id=bundle.id)
        processes = {}
        for role in (Role.REDIS, Role.FUSION, Role.LOCALIZATION):
            child = Child(role, settings, str(folder))
            stack.callback(child.reap, deadline=0)
            processes[role] = psutil.Process(child.process.pid)
        time.sleep(4)
        bus, began, memory, behind_s = Bus(settings), time.monotonic(), {}, 0.0
        cpu_before = {role: sum(each.cpu_times()[:2]) for role, each in processes.items()}
        for second, tick in np.ndindex(arguments.seconds, TICKS):
            time.sleep(max(0, began + second + tick / TICKS - time.monotonic()))
            with bus.redis.pipeline(transaction=False) as batch:
                for trip_id in ids[tick::TICKS]:
                    head, arrays = encode(Message(trip_id, bundle.id, time.time(), scores(trip_id, second)))
                    batch.xadd(trip_key(trip_id, Stream.SCORES), {"head": head, "arrays": arrays})
                batch.execute()
            if tick == 0:
                behind_s = max(behind_s, sum(bus.backlog(each).oldest_age_s for each in (Stream.SCORES, Stream.FUSED)))
                if second in (arguments.seconds // 3, arguments.seconds - 1):
                    memory[second] = sum(each.memory_info().rss for each in processes.values()) >> 20
        cores = {
            role: (sum(each.cpu_times()[:2]) - cpu_before[role]) / arguments.seconds for role, each in processes.items()
        }
        with database.reading() as db:
            stored, told = (
                db.scalar(sa.select(sa.func.count()).select_from(schema.scores)),
                events.last_position(db, "fleet"),
            )
        figures = {
            "windows_a_second": round(stored / (time.monotonic() - began)),
            "events": told,
            "longest_wait_s": round(behind_s, 2),
            "cores": {role: round(each, 2) for role, each in cores.items()},
            "megabytes_by_second": memory,
            "database_bytes_a_window": settings.inside_home("cabinscope.db").stat().st_size // stored,
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
