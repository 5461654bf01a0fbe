"""The six processes of a cluster. `up` and the containers start each with `cabinscope serve ROLE`."""

import importlib
import os
import signal
from enum import StrEnum

from cabinscope_core.settings import Settings


class Role(StrEnum):
    """In the order in which they start. They stop in the reverse order."""

    REDIS = "redis"
    TORCHSERVE = "torchserve"
    LOCALIZATION = "localization"
    FUSION = "fusion"
    INFERENCE = "inference"
    INGEST = "ingest"


ENGINES = {Role.REDIS: "cabinscope.cluster.redis_server", Role.TORCHSERVE: "cabinscope_inference.torchserve.launcher"}
SERVICES = tuple(role for role in Role if role not in ENGINES)


def serve(role: Role, settings: Settings) -> None:
    """Play one role until SIGTERM. An engine takes this process's place, so that signals reach it."""
    settings = settings.model_copy(update={"home": settings.home.absolute(), "cache": settings.cache.absolute()})
    if role in ENGINES:
        folder = settings.inside_home(role)
        command = importlib.import_module(ENGINES[role]).prepare(settings, folder)
        os.chdir(folder)
        os.execve(command[0], command, os.environ | settings.to_environment())

    from cabinscope_core.service import Service

    service = Service(role, settings)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: service.stopping.set())
    importlib.import_module(f"cabinscope_{role}.service").run(service)
