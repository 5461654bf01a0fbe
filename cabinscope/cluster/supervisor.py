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
from cabinscope.cluster.addresses import LOOPBACK, PORTS, PRIVATE_PORTS, Addresses, note, with_ports
from cabinscope.cluster.child import Child
from cabinscope.cluster.roles import ENGINES, SERVICES, Role
from cabinscope_core.bundle import Bundle, BundleStore
from cabinscope_core.errors import UnavailableError
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import choose_device, model_keys, warm_cache

START_WITHIN_S = 180
DRAIN_WITHIN_S = 10
RESTART_AFTER_S = 1

log = structlog.get_logger()


class Cluster:
    """A context manager: the cluster is ready inside the block, and gone after it. All of it is on loopback."""

    def __init__(self, settings: Settings, *, any_ports: bool = False) -> None:
        hosts = {name: LOOPBACK for name in Settings.model_fields if name.endswith("_host")}
        self.settings = settings.model_copy(update=hosts)
        self._free = PORTS if any_ports else tuple(set(PRIVATE_PORTS) - settings.model_fields_set)
        self.children: dict[Role, Child] = {}

    @property
    def addresses(self) -> Addresses:
        return Addresses.of(self.settings)

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            bundle = Bundle.open(self.settings.bundle)
            self._take_home(undo)
            with_ports(self.settings, self._free)  # Refuse now, not after the downloads.
            self._warm_up(bundle)
            # Children get the cluster's copy, so that an edit to the original cannot split them.
            stored = BundleStore(self.settings.inside_home("bundles")).add(bundle)
            self.settings = with_ports(self.settings, self._free).model_copy(update={"bundle": str(stored.folder)})
            self._scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="cabinscope-", dir="/tmp"))
            undo.callback(self._stop)
            for role in Role:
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

    def _warm_up(self, bundle: Bundle) -> None:
        """Download and convert here, where the user can see it and a bad bundle gets a plain message."""
        redis_server.program(self.settings.cache)
        device = choose_device(self.settings.device)
        for key in model_keys(bundle):
            warm_cache(bundle, key, device, self.settings.cache)

    def _wait_until_ready(self) -> None:
        deadline, waiting = time.monotonic() + START_WITHIN_S, list(SERVICES)
        while waiting := [role for role in waiting if not self.is_ready(role)]:
            for child in self.children.values():
                if not child.alive:
                    raise UnavailableError(f"{child.role} could not start: {child.last_words()}")
            if time.monotonic() > deadline:
                blocked = self.children[Role.TORCHSERVE if waiting == [Role.INFERENCE] else waiting[0]]
                raise UnavailableError(f"{blocked.role} did not become ready: {blocked.last_words()}")
            time.sleep(0.1)

    def is_ready(self, role: Role) -> bool:
        port = getattr(self.settings, f"{role}_metrics_port")
        try:
            with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=5)) as connection:
                connection.request("GET", "/ready")
                return connection.getresponse().status == http.client.OK
        except OSError:
            return False

    def _stop(self) -> None:
        """The services finish what they have in hand while the engines are still there."""
        deadline = time.monotonic() + DRAIN_WITHIN_S
        services = [child for role, child in self.children.items() if role not in ENGINES]
        for child in services:
            child.process.terminate()
        for child in services:
            child.reap(deadline)
        for role in ENGINES.keys() & self.children.keys():
            self.children[role].reap(deadline=0)  # Neither holds anything worth saving.
