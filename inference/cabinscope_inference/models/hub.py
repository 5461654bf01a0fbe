"""Fetches published weights once, and says so when it does."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from filelock import FileLock
from huggingface_hub import cached_assets_path, get_session, hf_hub_url, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

_FILES = ["*.json", "*.safetensors"]  # Never a pickle.
_WEIGHTS = "model.safetensors"
_TIMEOUT_S = 300


def checkpoint(name: str, revision: str = "main") -> Path:
    """The folder of a checkpoint, given as a folder or a Hugging Face id. Raises OSError if there is none."""
    _hide_progress_bars()
    if Path(name).is_dir():
        return Path(name)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True))
    except LocalEntryNotFoundError:
        print(f"Downloading {name} from huggingface.co. This happens once.", file=sys.stderr)
    with _download_errors(name):
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))


def tower(name: str, revision: str, part: Literal["vision", "text"]) -> Path:
    """The folder of a checkpoint that holds at least one tower of a model with two.

    SigLIP's text tower is two thirds or more of its file, and most users never need it. So only the bytes of the tower
    that is asked for are downloaded, unless the whole checkpoint is on this machine already.
    """
    _hide_progress_bars()
    if Path(name).is_dir():
        return Path(name)
    if isinstance(whole := try_to_load_from_cache(name, _WEIGHTS, revision=revision), str):
        return Path(whole).parent
    folder = cached_assets_path("cabinscope", name, revision) / part
    if (folder / _WEIGHTS).exists():
        return folder
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / _WEIGHTS).exists():
            print(f"Downloading the {part} tower of {name} from huggingface.co. This happens once.", file=sys.stderr)
            with _download_errors(name):
                settings = Path(snapshot_download(name, revision=revision, allow_patterns=_settings_files(part)))
                if (settings / f"{_WEIGHTS}.index.json").exists():  # The weights are in several files.
                    return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
                shutil.copytree(settings, folder, dirs_exist_ok=True)
                with (draft := folder / "draft").open("wb") as file:
                    download_tensors(hf_hub_url(name, _WEIGHTS, revision=revision), f"{part}_model.", file)
            draft.rename(folder / _WEIGHTS)
    return folder


def _settings_files(part: str) -> list[str]:
    return ["*.json"] if part == "text" else ["config.json", "*.index.json"]


def download_tensors(url: str, prefix: str, file: BinaryIO) -> None:
    """Write a safetensors file with those of the remote file's tensors whose names have the prefix.

    The format is the length of a JSON header, that header, and then the tensors' bytes at the offsets that it gives.
    """
    header_size = int.from_bytes(b"".join(_byte_range(url, 0, 8)), "little")
    remote = json.loads(b"".join(_byte_range(url, 8, 8 + header_size)))
    wanted = sorted((entry["data_offsets"], name) for name, entry in remote.items() if name.startswith(prefix))
    if not wanted:
        raise ValueError(f"it has no {prefix.rstrip('.')}")
    header, ranges, size = {}, list[list[int]](), 0
    for (start, end), name in wanted:
        header[name] = remote[name] | {"data_offsets": [size, size + end - start]}
        size += end - start
        if ranges and ranges[-1][1] == start:
            ranges[-1][1] = end
        else:
            ranges.append([start, end])
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)  # Keeps the tensors aligned.
    file.write(len(encoded).to_bytes(8, "little") + encoded)
    for start, end in ranges:
        file.writelines(_byte_range(url, 8 + header_size + start, 8 + header_size + end))


def _byte_range(url: str, start: int, end: int) -> Iterator[bytes]:
    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    with get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_S) as response:
        hf_raise_for_status(response)
        if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-{end - 1}/"):
            raise ValueError("the server does not answer requests for part of a file")
        yield from response.iter_bytes(1 << 20)


@contextmanager
def _download_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise OSError(f"cannot download {name}: {cause}") from error


def _hide_progress_bars() -> None:
    import transformers

    transformers.logging.disable_progress_bar()
