"""The processes of a cluster. `up` and the containers start each with `cabinscope serve ROLE`."""

import importlib
import os
import signal
import threading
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
    REVIEW = "review"


ENGINES = (Role.REDIS, Role.TORCHSERVE)
SERVICES = (Role.LOCALIZATION, Role.FUSION, Role.INFERENCE, Role.INGEST)


def serve(role: Role, settings: Settings) -> None:
    """Play one role until SIGTERM."""
    settings = settings.model_copy(update={"home": settings.home.absolute(), "cache": settings.cache.absolute()})
    if role is Role.REDIS:
        from cabinscope.cluster import redis_server

        command = redis_server.prepare(settings, folder := settings.inside_home(role))
        os.chdir(folder)
        os.execv(command[0], command)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    if role is Role.TORCHSERVE:
        from cabinscope_inference.torchserve import server

        server.run(settings, stopping)
    elif role is Role.REVIEW:
        importlib.import_module("cabinscope.review.server").run(settings)
    else:
        from cabinscope_core.service import Service

        importlib.import_module(f"cabinscope_{role}.service").run(Service(role, settings, stopping))
