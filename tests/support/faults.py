"""Breaks a cluster again and again, by a seed, while trips go through it and a client watches."""

import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import psutil
import redis

import cabinscope
from cabinscope.cluster.addresses import PORTS, with_ports
from cabinscope.cluster.roles import Role
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.bus import Bus
from cabinscope_core.settings import Settings
from tests.support import bundles, videos
from tests.support.waiting import eventually

KILLS = (*map(str, Role), "jvm", "worker")
OTHER_FAULTS = ("full redis", "stop and start")


class _Victim:
    def __init__(self, settings):
        self.settings, self.stack = with_ports(settings, PORTS), ExitStack()
        self.cluster = self.stack.enter_context(Cluster(self.settings))

    def until(self, check):
        return eventually(lambda: self.cluster.revive() or check(), 120)

    def suffer(self, fault):
        if fault == "stop and start":
            self.stack.close()
            self.cluster = self.stack.enter_context(Cluster(self.settings))
        elif fault == "full redis":
            queue, until = Bus(self.settings).redis, time.monotonic() + 2
            self.until(lambda: _tried(queue.config_set, "maxmemory", 1))
            self.until(lambda: time.monotonic() > until)
            queue.config_set("maxmemory", 0)
        else:
            self.until(lambda: self._kill(fault))

    def _kill(self, fault):
        depth = {"jvm": 1, "worker": 2}.get(fault, 0)
        child = self.cluster.children[Role.TORCHSERVE if depth else Role(fault)]
        with suppress(psutil.NoSuchProcess, IndexError):
            process = psutil.Process(child.process.pid)
            for _ in range(depth):
                process = process.children()[0]
            if process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                return True
        return False


def _tried(call, *arguments):
    with suppress(redis.ConnectionError):
        return call(*arguments)


def fault_run(folder, kills, seed=0):
    """Each kind of kill comes up equally often, and a third of them land before the last has been recovered from."""
    chance, bundle = random.Random(seed), bundles.ball_bundle(folder / "bundle")
    scenes = [videos.ball_scene((start, start + 4), (start + 9, start + 12)) for start in range(3)]
    paths = [
        videos.write(folder / f"{i}.mp4", 16, draw=each, keep=lambda t: not 7 <= t < 9) for i, each in enumerate(scenes)
    ]
    expected = {path: cabinscope.analyze(path, bundle=bundle) for path in paths}
    probe = videos.write(folder / "probe.mp4", 1)
    faults = [KILLS[i % len(KILLS)] for i in range(kills)] + list(OTHER_FAULTS) * (1 + kills // 50)
    chance.shuffle(faults)
    victim, done = _Victim(Settings.from_environment(home=folder / "home", bundle=str(bundle))), threading.Event()
    results, events, recoveries = {}, [], []

    def submit():
        for number in count():
            if done.is_set():
                return
            trip = client.upload(path := paths[number % len(paths)], driver_id=str(number))
            results[trip.trip_id] = client.wait(trip.trip_id), expected[path]

    def watch():
        with suppress(ValueError):  # Closing the client ends it.
            for event in client.watch(from_start=True):
                events.append(event)

    with (
        ThreadPoolExecutor(3) as pool,
        victim.stack,
        cabinscope.Client(*victim.cluster.addresses, patience_s=120) as client,
    ):
        pool.submit(watch)
        submitter = pool.submit(submit)
        for fault in faults:
            time.sleep(chance.uniform(0, 0.6))
            began = time.monotonic()
            victim.suffer(fault)
            if chance.random() > 1 / 3:
                answer = pool.submit(client.submit, probe, driver_id="probe")
                victim.until(answer.done)
                answer.result()
                recoveries.append(time.monotonic() - began)
        done.set()
        victim.until(submitter.done)
        submitter.result()
        stored = [each for each in client.segments() if each.driver_id != "probe"]
        with suppress(AssertionError):  # What never comes is counted below.
            eventually(
                lambda: {each.segment_id for each in stored} <= {e.segment_id for e in events if e.kind == "ended"}, 20
            )
    wanted = Counter((trip_id, segment) for trip_id, (_, result) in results.items() for segment in result.segments)
    got = Counter((each.trip_id, each.segment) for each in stored)
    seen = Counter(
        (each.trip_id, each.segment) for each in events if each.kind == "ended" and each.driver_id != "probe"
    )
    return {
        "kills": kills,
        "other_faults": len(faults) - kills,
        "trips": len(results),
        "wrong_results": sum(ours != theirs for ours, theirs in results.values()),
        "lost_segments": (wanted - got).total(),
        "doubled_segments": (got - wanted).total(),
        "events_missed": (wanted - seen).total(),
        "events_repeated": len(events) - len({(each.segment_id, each.kind) for each in events}),
        "recovery_median_s": round(statistics.median(recoveries), 1),
        "recovery_longest_s": round(max(recoveries), 1),
    }
