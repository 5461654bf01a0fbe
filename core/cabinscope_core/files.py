"""Writing folders so that a crash leaves either all of one or none."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cabinscope_core.errors import InputError

DRAFT_PREFIX = ".draft-"


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty draft that becomes `folder`, safely on disk, if the block ends well."""
    require_free(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        for path in (*draft.iterdir(), draft):
            _sync(path)
        try:
            draft.rename(folder)
        except OSError:
            require_free(folder)  # Another process may have built it meanwhile.
            raise
    _sync(folder.parent)


def require_free(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists: choose another name, or remove it first")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
