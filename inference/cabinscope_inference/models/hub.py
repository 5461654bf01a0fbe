"""Fetches published weights once, and says so when it does."""

import sys
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

_FILES = ["*.json", "*.safetensors"]  # Never a pickle.


def checkpoint(name: str, revision: str = "main") -> Path:
    """The folder of a checkpoint, given as a folder or a Hugging Face id. Raises OSError if there is none."""
    import transformers

    transformers.logging.disable_progress_bar()
    if Path(name).is_dir():
        return Path(name)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True))
    except LocalEntryNotFoundError:
        print(f"Downloading {name} from huggingface.co. This happens once.", file=sys.stderr)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except Exception as error:
        raise OSError(f"cannot download {name}: {str(error).strip().splitlines()[0]}") from error
