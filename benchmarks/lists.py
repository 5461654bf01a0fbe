"""How long the page's lists take with a million segments stored: for each filter, the slowest of five calls."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from urllib.request import Request, urlopen

from cabinscope.cluster.addresses import LOOPBACK, PORTS, is_listening, with_ports
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, events, schema
from cabinscope_core.results import EventKind, Segment
from cabinscope_core.settings import Settings
from cabinscope_ingest.erasing import Eraser
from tests.support.waiting import eventually

A_TRIP = 20
FILTERS = {
    "none": {},
    "vehicle": {"vehicleId": "van-7"},
    "driver and label": {"driverId": "d-7", "labels": ["eating"]},
    "a label that none has": {"labels": ["smoking"]},
    "a verdict that none has": {"verdicts": ["VERDICT_DISMISSED"]},
    "a vehicle, and a common label": {"vehicleId": "van-7", "labels": ["eating"], "verdicts": ["VERDICT_UNREVIEWED"]},
    "the oldest day": {"maxStartTime": "2026-01-02T00:00:00Z"},
    "a day with nothing": {"minStartTime": "2030-01-01T00:00:00Z"},
    "all, and none passes": {
        "labels": ["eating", "texting"],
        "minConfidence": 0.6,
        "minDuration": "2s",
        "minSpeedKmh": 200,
    },
}


def fill(settings: Settings, count: int) -> None:
    """Generated segments of 200 vehicles and 500 drivers, over a year."""
    database, chance = Database(settings), random.Random(0)
    bundle_id = BundleStore(settings).start_with_one(database).id
    same = {
        "tenant": "default",
        "bundle_id": bundle_id,
        "views": [{"name": "cabin"}],
        "status": "complete",
        "error": "",
    }
    same |= {"duration_s": 3600, "processed_s": 3600, "windows_done": {}, "live": False}
    for first in range(0, count // A_TRIP, 1000):
        trips = [
            {"trip_id": uuid.uuid4().hex, "vehicle_id": f"van-{index % 200}", "driver_id": f"d-{index % 500}"}
            | {"created_at": 1_767_225_600 + 31e6 * index * A_TRIP / count}
            for index in range(first, min(first + 1000, count // A_TRIP))
        ]
        found = [
            (trip["trip_id"], EventKind.ENDED, number, segment)
            for trip in trips
            for number, label in enumerate(chance.choices(("phone_call", "texting", "drinking", "eating"), k=A_TRIP))
            for segment in [
                Segment("starter", label, 90.0 * number, 90 * number + 9.5, chance.random(), ("cabin",), "", 50.5)
            ]
        ]
        with database.writing() as db:
            db.execute(schema.trips.insert(), [same | each for each in trips])
            events.add(db, "default", found)


def slowest_ms(url: str, body: dict) -> int:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})).read()
        times.append(time.perf_counter() - started)
    return round(1000 * max(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a home folder in which to keep the database for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = with_ports(Settings(home=arguments.keep or Path(scratch)), PORTS)
        if not settings.has_database:
            fill(settings, arguments.segments)
        with subprocess.Popen(
            [sys.executable, "-m", "cabinscope", "serve", "review"], env=settings.to_environment()
        ) as server:
            try:
                eventually(lambda: is_listening(LOOPBACK, settings.review_port))
                api = f"http://{LOOPBACK}:{settings.review_port}/api"
                for name, wanted in FILTERS.items():
                    request = {"filter": wanted, "pageSize": 50}
                    segments_ms = slowest_ms(f"{api}/ListSegments", request | {"newestFirst": True})
                    trips_ms = slowest_ms(f"{api}/ListTrips", request)
                    print(json.dumps({"filter": name, "segments_ms": segments_ms, "trips_ms": trips_ms}))
            finally:
                server.terminate()
        started = time.perf_counter()
        receipt = Eraser(settings, Database(settings), None).erase(
            "default", "driver_id", f"d-{random.randrange(8, 500)}"
        )
        size_mb = (settings.home / "cabinscope.db").stat().st_size // 10**6
        print(
            json.dumps(
                {"erased": receipt.segments, "erase_s": round(time.perf_counter() - started, 1), "database_mb": size_mb}
            )
        )


if __name__ == "__main__":
    main()
