"""Where a local cluster listens. `up` leaves a note in its home folder, so that clients need no settings."""

import json
import socket
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from cabinscope_core.errors import UnavailableError
from cabinscope_core.settings import PREFIX, Settings

LOOPBACK = "127.0.0.1"
PORTS = tuple(name for name in Settings.model_fields if name.endswith("_port"))
PRIVATE_PORTS = ("redis_port", "torchserve_port")


class Addresses(NamedTuple):
    ingest: str
    localization: str

    @classmethod
    def of(cls, settings: Settings) -> Self:
        host = own_host(settings)
        host = f"[{host}]" if ":" in host else host
        return cls(f"{host}:{settings.ingest_port}", f"{host}:{settings.localization_port}")

    @classmethod
    def find(cls, settings: Settings) -> Self:
        """Those of the cluster in this home folder, or else those of the settings."""
        try:
            return cls(**json.loads(note(settings).read_text()))
        except FileNotFoundError:
            return cls.of(settings)


def own_host(settings: Settings) -> str:
    """Where this machine reaches its API."""
    return LOOPBACK if settings.api_host in ("0.0.0.0", "::") else settings.api_host


def is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError:
        return False
    return True


def note(settings: Settings) -> Path:
    return settings.home / "addresses.json"


def with_ports(settings: Settings, free: tuple[str, ...]) -> Settings:
    """Settings with a free port for each name in `free`. Refuses any other port that is taken."""
    chosen = {}
    with ExitStack() as held:
        for name in sorted(PORTS, key=lambda name: name in free):
            port = 0 if name in free else getattr(settings, name)
            try:
                chosen[name] = held.enter_context(socket.create_server((LOOPBACK, port))).getsockname()[1]
            except OSError as error:
                raise UnavailableError(
                    f"port {port} is taken: free it, or choose another with {PREFIX}{name.upper()}"
                ) from error
    return settings.model_copy(update=chosen)
