"""Starts every role of a cluster, starts again any that dies, and stops them all."""

import http.client
import json
import tempfile
import time
from contextlib import ExitStack, closing
from typing import Self

import structlog
from filelock import FileLock, Timeout

from cabinscope.cluster import redis_server
from cabinscope.cluster.addresses import (
    LOOPBACK,
    PORTS,
    PRIVATE_PORTS,
    Addresses,
    is_listening,
    note,
    own_host,
    with_ports,
)
from cabinscope.cluster.child import Child
from cabinscope.cluster.roles import ENGINES, Role
from cabinscope.cluster.rollout import Rollout
from cabinscope_core.access import Access
from cabinscope_core.errors import UnavailableError
from cabinscope_core.settings import Settings

START_WITHIN_S = 600
"""Room for a GPU's models to compile."""
DRAIN_WITHIN_S = 10
RESTART_AFTER_S = 1

log = structlog.get_logger()


class Cluster:
    """A context manager: the cluster is ready inside the block, and gone after it. Only its API can leave loopback."""

    def __init__(self, settings: Settings, *, any_ports: bool = False, page: bool = True) -> None:
        hosts = {name: LOOPBACK for name in Settings.model_fields if name.endswith("_host") and name != "api_host"}
        self.settings = settings.model_copy(update=hosts)
        self._free = PORTS if any_ports else tuple(set(PRIVATE_PORTS) - settings.model_fields_set)
        if "review_port" not in settings.model_fields_set and is_listening(LOOPBACK, settings.review_port):
            self._free += ("review_port",)
        self._unneeded = [Role.REDIS] * bool(settings.redis_url) + [Role.REVIEW] * (not page)
        self.children: dict[Role, Child] = {}

    @property
    def addresses(self) -> Addresses:
        return Addresses.of(self.settings)

    @property
    def page(self) -> str:
        """The review page's URL."""
        scheme = "https" if self.settings.tls_cert else "http"
        return f"{scheme}://{self.addresses.ingest.rpartition(':')[0]}:{self.settings.review_port}"

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            self._take_home(undo)
            with_ports(self.settings, self._free)  # Refuse now, not after the downloads.
            Access(self.settings, (rollout := Rollout(self.settings)).database)
            self.bundle = rollout.before_start()
            roles = [role for role in Role if role not in self._unneeded]
            if Role.REDIS in roles:
                redis_server.program(self.settings.cache)
            self.settings = with_ports(self.settings, self._free)
            self._scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="cabinscope-", dir="/tmp"))
            undo.callback(self._stop)
            for role in roles:
                self.children[role] = Child(role, self.settings, self._scratch)
            self._wait_until_ready()
            note(self.settings).write_text(json.dumps(self.addresses._asdict()))
            undo.callback(note(self.settings).unlink, missing_ok=True)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def revive(self) -> None:
        """Start again each role that has died. Call it often, from the thread that entered."""
        for role, child in self.children.items():
            if not child.alive and time.monotonic() - child.started_at > RESTART_AFTER_S:
                child.reap(deadline=0)
                log.warning("restarting", role=str(role), status=child.process.returncode, log=str(child.log))
                self.children[role] = Child(role, self.settings, self._scratch)

    def _take_home(self, undo: ExitStack) -> None:
        try:
            undo.enter_context(FileLock(self.settings.inside_home("up.lock"), timeout=0))
        except Timeout:
            raise UnavailableError(
                f"a cluster is already running in {self.settings.home}; a second needs its own CABINSCOPE_HOME"
            ) from None

    def _wait_until_ready(self) -> None:
        deadline, waiting = time.monotonic() + START_WITHIN_S, [role for role in self.children if role not in ENGINES]
        while waiting := [role for role in waiting if not is_ready(role, self.settings)]:
            for child in self.children.values():
                if not child.alive:
                    raise UnavailableError(f"{child.role} could not start: {child.last_words()}")
            if time.monotonic() > deadline:
                blocked = self.children[Role.TORCHSERVE if waiting == [Role.INFERENCE] else waiting[0]]
                raise UnavailableError(f"{blocked.role} did not become ready: {blocked.last_words()}")
            time.sleep(0.1)

    def _stop(self) -> None:
        """The services finish what they have in hand while the engines are still there."""
        deadline = time.monotonic() + DRAIN_WITHIN_S
        services = [child for role, child in self.children.items() if role not in ENGINES]
        for child in services:
            child.process.terminate()
        for child in services:
            child.reap(deadline)
        for role in self.children.keys() & ENGINES:
            self.children[role].reap(deadline=0)  # Neither holds anything worth saving.


def is_ready(role: Role, settings: Settings) -> bool:
    if role is Role.REVIEW:
        return is_listening(own_host(settings), settings.review_port)
    port = getattr(settings, f"{role}_metrics_port")
    try:
        with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=5)) as connection:
            connection.request("GET", "/ready")
            return connection.getresponse().status == http.client.OK
    except OSError:
        return False
