"""Starting processes that cannot outlive their parent."""

import ctypes
import signal
import sys

_PR_SET_PDEATHSIG = 1


def tied_to_parent() -> None:
    """For `preexec_fn`. On Linux, even `kill -9` of the parent then leaves nothing behind."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
