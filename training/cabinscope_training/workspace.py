"""The folder beside a run's output that holds its frames and its state until it has finished."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cabinscope_core.errors import InputError
from cabinscope_core.files import require_free
from cabinscope_core.views import View


@contextmanager
def workspace(output: Path, videos: Sequence[View], run: object) -> Iterator[Path]:
    """An interrupted run leaves the folder, and the same `run` on the same videos goes on from what is in it."""
    require_free(output)
    files = [(str(view.path.resolve()), view.path.stat().st_size, view.path.stat().st_mtime_ns) for view in videos]
    fingerprint = hashlib.sha256(repr((run, files)).encode()).hexdigest()
    folder = output.absolute().with_name(f"{output.absolute().name}.unfinished")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stamp = folder / "run"
    if any(folder.iterdir()) and not (stamp.exists() and stamp.read_text() == fingerprint):
        raise InputError(
            f"{folder} holds another unfinished run: repeat its command to resume it, or remove the folder"
        )
    stamp.write_text(fingerprint)
    try:
        with FileLock(folder / "lock", timeout=0):
            yield folder
    except Timeout:
        raise InputError(f"another process is training in {folder}") from None
    except InputError:
        if not any(folder.glob("*.state")):  # Nothing is learnt yet, and the mended input will be another run.
            shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)
