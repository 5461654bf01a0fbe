"""Keeps what is slow to derive from weights, so that it is made once a machine."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from cabinscope_core.files import building

FORMAT = 1
"""Raise this when a network or an embedding comes to be computed in another way."""


def cached(root: Path, kind: str, inputs: object, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills. `inputs` is JSON that holds everything on which its contents depend."""
    key = hashlib.sha256(json.dumps([FORMAT, inputs]).encode()).hexdigest()[:16]
    folder = root / kind / key
    if not folder.exists():
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with building(folder) as draft:
                    make(draft)
    return folder
