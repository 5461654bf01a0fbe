"""Finds or installs a Redis server, and gives the command that starts it as the cluster's work queue."""

import shutil
import sys
from pathlib import Path

from filelock import FileLock

from cabinscope.cluster import conda
from cabinscope_core.errors import UnavailableError
from cabinscope_core.settings import Settings


def prepare(settings: Settings, folder: Path) -> list[str]:
    """Fill `folder`, and return the command, which must run with `folder` as its working directory."""
    folder.mkdir(mode=0o700, exist_ok=True)
    # The password goes in a file because any user can read a process's arguments.
    config = folder / "redis.conf"
    config.touch(mode=0o600)
    config.write_text(
        f"bind {settings.listen_host}\n"
        f"port {settings.redis_port}\n"
        f"requirepass {settings.redis_password()}\n"
        'save ""\n'
        "appendonly no\n"
        "maxmemory-policy noeviction\n"
        "loglevel warning\n"
    )
    return [program(settings.cache), config.name]


def program(cache: Path) -> str:
    """Redis or Valkey from PATH, or else conda-forge's Redis, installed into the cache without root."""
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return found
    prefix = cache.absolute() / "redis"
    with FileLock(cache / "redis.lock"):
        if not (prefix / "installed").exists():
            print("Downloading Redis from conda-forge. This happens once.", file=sys.stderr)
            try:
                conda.install(["redis-server >=7"], prefix)
            except Exception as error:
                raise UnavailableError(f"cannot download Redis ({error}); put redis-server on PATH") from error
            (prefix / "installed").touch()
    return str(prefix / "bin" / "redis-server")
