"""The frame that each of the four services runs in: its connections, workers, metrics and shutdown."""

import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

import sqlalchemy as sa
import structlog
from prometheus_client import REGISTRY, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from cabinscope_core import metrics
from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.bus import PARTITIONS, Bus, Stream
from cabinscope_core.bus_reader import Reader
from cabinscope_core.codec import Body, Message
from cabinscope_core.errors import UnavailableError
from cabinscope_core.redis_client import REDIS_ERRORS
from cabinscope_core.settings import Settings
from cabinscope_core.windows import Window

RETRY_AFTER_S = 0.5
PASSING_ERRORS = (*REDIS_ERRORS, UnavailableError, sa.exc.OperationalError)

Stage = Callable[[Sequence[Message[Any]]], Sequence[Message[Body] | None]]
"""Takes a batch, and gives each message's successor, if it has one."""

log = structlog.get_logger()


class Service:
    def __init__(self, name: str, settings: Settings, stopping: threading.Event) -> None:
        self.name, self.settings = name, settings
        self.bus = Bus(settings)
        self.bundles = BundleStore(settings)
        self.stopping = stopping
        self._started = False
        self._workers: list[threading.Thread] = []
        self._serve_metrics(getattr(settings, f"{name}_metrics_port"))

    def repeat(self, step: Callable[[], object]) -> None:
        """Call `step` in a thread of its own until shutdown. After a failure, wait a moment and go on."""

        def work() -> None:
            while not self.stopping.is_set():
                try:
                    step()
                except PASSING_ERRORS as error:
                    log.warning("waiting to retry", cause=str(error))
                    self.stopping.wait(RETRY_AFTER_S)
                except Exception:
                    log.exception("unexpected failure; retrying")
                    self.stopping.wait(10 * RETRY_AFTER_S)

        self._workers.append(threading.Thread(target=work, daemon=True))
        self._workers[-1].start()

    def consume(self, source: Stream, stage: Stage, *, batch: int, target: Stream | None = None) -> None:
        """Pass every partition of `source` through `stage`, and its output on to `target`."""
        for partition in range(PARTITIONS):
            # The name outlives the process, so that a restarted service resumes its own messages at once.
            reader = Reader(self.bus, source, partition, worker=socket.gethostname())
            self.repeat(partial(self._pass_batch, reader, stage, batch, target or source))

    def report_backlog(self, *streams: Stream) -> None:
        REGISTRY.register(metrics.BacklogCollector(self.bus, streams))

    def run_until_stopped(self) -> None:
        """Report ready, wait for shutdown, then let each worker finish what it has in hand."""
        self._started = True
        log.info("ready", service=self.name)
        self.stopping.wait()
        for worker in self._workers:
            worker.join()

    def _pass_batch(self, reader: Reader, stage: Stage, batch: int, target: Stream) -> None:
        try:
            if not (messages := reader.read(batch)):
                return
            windows = sum(isinstance(message.body, Window) for message in messages.values())
            metrics.CLIPS_IN.labels(self.name).inc(windows)
            reader.finish(dict(zip(messages, stage(list(messages.values())), strict=True)), target)
            metrics.CLIPS_OUT.labels(self.name).inc(windows)
        except Exception:
            reader.rewind()
            raise

    def _is_ready(self) -> bool:
        try:
            return self._started and not self.stopping.is_set() and self.bus.redis.ping()
        except REDIS_ERRORS:
            return False

    def _serve_metrics(self, port: int) -> None:
        for counter in (metrics.CLIPS_IN, metrics.CLIPS_OUT):
            counter.labels(self.name)
        exposition = make_wsgi_app()

        def application(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
            if request["PATH_INFO"] != "/ready":
                return list(exposition(request, respond))
            respond("200 OK" if self._is_ready() else "503 Service Unavailable", [])
            return []

        try:
            server = make_server(self.settings.listen_host, port, application, ThreadingWSGIServer, _Quiet)
        except OSError as error:
            raise UnavailableError(f"cannot serve metrics on port {port}: {error.strerror}") from error
        threading.Thread(target=server.serve_forever, daemon=True).start()


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Scrapes are not worth a line each."""
