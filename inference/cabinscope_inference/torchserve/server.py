"""Runs TorchServe, and keeps its models those of the bundles that the cluster is using."""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import sqlalchemy as sa

from cabinscope_core.bundle_store import BundleStore
from cabinscope_core.database import Database, activations
from cabinscope_core.errors import UnavailableError
from cabinscope_core.processes import end_with
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import ModelKey, choose_device, model_keys
from cabinscope_inference.scoring import BATCH
from cabinscope_inference.torchserve import DEADLINE_S, launcher, served_name

LOOK_EVERY_S = 0.25
CUDA_BATCH = 64
LINGER_S = 30
"""An unused model stays this long, for an upload that is just being recorded, or a quick roll-back."""


def run(settings: Settings, stopping: threading.Event) -> None:
    database, bundles = Database(settings), BundleStore(settings)
    bundles.start_with_one(database)
    # Not in the home folder: the path of a Unix socket may have only about 100 bytes.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        models = _Models(folder, BATCH if choose_device(settings.device) == "cpu" else CUDA_BATCH)
        command, environment = launcher.prepare(settings, folder)
        with subprocess.Popen(command, cwd=folder, env=environment, preexec_fn=partial(end_with, os.getpid())) as jvm:
            try:
                while not stopping.wait(LOOK_EVERY_S):
                    if jvm.poll() is not None:
                        raise UnavailableError(f"TorchServe ended with the status {jvm.returncode}")
                    with suppress(OSError, UnavailableError, sa.exc.OperationalError), database.reading() as db:
                        models.keep({key for each in activations.in_use(db) for key in model_keys(bundles.get(each))})
            finally:
                jvm.kill()  # It holds nothing worth saving, and its workers end when their sockets close.


class _Models:
    def __init__(self, folder: Path, batch: int) -> None:
        self._folder, self._batch = folder, batch
        self._wanted_at: dict[ModelKey, float] = {}

    def keep(self, wanted: set[ModelKey]) -> None:
        for key in sorted(wanted):
            if key not in self._wanted_at:
                launcher.write_archive(self._folder, key)
                workers = {"initial_workers": 1, "synchronous": "false", "batch_size": self._batch}
                # The first start may download and convert a model.
                limits = {"max_batch_delay": 5, "response_timeout": DEADLINE_S, "startup_timeout": 3600}
                self._call("POST", f"/models?{urlencode({'url': served_name(key), **workers, **limits})}")
            self._wanted_at[key] = time.monotonic()
        for key in [key for key, at in self._wanted_at.items() if time.monotonic() - at > LINGER_S]:
            self._call("DELETE", f"/models/{served_name(key)}/1")
            del self._wanted_at[key]

    def _call(self, method: str, path: str) -> None:
        with closing(http.client.HTTPConnection("torchserve")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(30)
            connection.sock.connect(str(self._folder / launcher.MANAGEMENT_SOCKET))
            connection.request(method, path)
            response = connection.getresponse()
            if response.status >= http.client.BAD_REQUEST and response.status != http.client.CONFLICT:
                raise RuntimeError(f"TorchServe refused {method} {path}: {json.load(response).get('message')}")
