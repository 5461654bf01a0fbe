"""Listing folders, and writing them so that a crash leaves either all of one or none."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from cabinscope_core.errors import InputError

DRAFT_PREFIX = ".draft-"


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty draft that becomes `folder`, safely on disk, if the block ends well."""
    require_free(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder.parent) as scratch, _in_use(Path(scratch)):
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


def remove_abandoned_drafts(folder: Path) -> None:
    """Those of processes that were killed. A draft that is still being written is locked."""
    for scratch in folder.glob(f"{DRAFT_PREFIX}*"):
        if (scratch / "draft").exists():  # Before that, its writer has not yet taken the lock.
            with suppress(Timeout, FileNotFoundError), _in_use(scratch):
                shutil.rmtree(scratch)


def visible_files(folder: Path) -> list[Path]:
    """At any depth, apart from hidden files and what lies in hidden folders."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def open_nameless(path: Path) -> BinaryIO:
    """For FFmpeg, to which a name could look like a URL, and would sway its guess at the format."""
    return os.fdopen(os.open(path, os.O_RDONLY), "rb")


def require_free(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists: choose another name, or remove it first")


def _in_use(scratch: Path) -> FileLock:
    return FileLock(scratch / "lock", timeout=0)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
