"""Where a cluster keeps uploads and bundles: its home folder, or any fsspec URL that all of its machines share."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import fsspec

from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.files import building, open_nameless, remove_abandoned_drafts
from cabinscope_core.settings import Settings

_COMPLETE = "complete"
"""Written last: an object store has no folders to rename."""


class Storage:
    """Named, flat folders whose files never change. Each is made and read in `folder`, on this machine."""

    def __init__(self, settings: Settings, kind: str) -> None:
        self.folder = settings.inside_home(kind)
        self.folder.mkdir(exist_ok=True)
        remove_abandoned_drafts(self.folder)
        self.is_remote = settings.storage_url is not None
        if self.is_remote:
            try:
                self._files, self._root = fsspec.url_to_fs(f"{settings.storage_url}/{kind}", use_listings_cache=False)
            except (ImportError, ValueError) as error:
                raise InputError(f"CABINSCOPE_STORAGE_URL: {error}") from error

    def share(self, name: str) -> None:
        """Make a folder that has been built here available to the other machines."""
        if self.is_remote:
            with _reaching():
                self._files.makedirs(f"{self._root}/{name}", exist_ok=True)
                for path in (self.folder / name).iterdir():
                    self._files.put_file(str(path), f"{self._root}/{name}/{path.name}")
                self._files.pipe_file(f"{self._root}/{name}/{_COMPLETE}", b"")

    def fetch(self, name: str) -> Path:
        if self.is_remote and not (self.folder / name).exists():
            # Another process may get there first.
            with suppress(InputError), building(self.folder / name) as draft, _reaching():
                remote = {Path(each).name: each for each in self._files.ls(f"{self._root}/{name}", detail=False)}
                remote.pop(_COMPLETE)
                for file_name, path in remote.items():
                    self._files.get_file(path, str(draft / file_name))
        return self.folder / name

    def release(self, name: str) -> None:
        """Drop this machine's copy, unless it is the only one."""
        if self.is_remote:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def move_in(self, name: str, path: Path) -> None:
        """Add one file to a folder that is read by `open` alone."""
        if self.is_remote:
            with path.open("rb") as file, _reaching():
                self._files.makedirs(f"{self._root}/{name}", exist_ok=True)
                self._files.pipe_file(f"{self._root}/{name}/{path.name}", file.read())
            path.unlink()
        else:
            (self.folder / name).mkdir(exist_ok=True)
            shutil.move(path, self.folder / name / path.name)

    def paths(self, name: str) -> list[Path]:
        """For `open`. A folder that is not there has none."""
        if not self.is_remote:
            return list((self.folder / name).glob("*"))
        with _reaching():
            return [self.folder / name / Path(each).name for each in self._files.glob(f"{self._root}/{name}/*")]

    def open(self, path: Path) -> BinaryIO:
        """Read a file where it lies, with no copy on this machine."""
        if not self.is_remote:
            return open_nameless(path)
        with _reaching():
            file: BinaryIO = self._files.open(f"{self._root}/{path.relative_to(self.folder)}", block_size=1 << 20)
        return file

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder / name)
        if self.is_remote:
            with _reaching(), suppress(FileNotFoundError):
                self._files.rm(f"{self._root}/{name}", recursive=True)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file system has errors of its own.
        raise UnavailableError(f"the storage is not available: {type(error).__name__}") from error
