"""One role's process, with whatever it starts in turn."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from cabinscope.cluster.roles import Role
from cabinscope_core.settings import Settings


class Child:
    def __init__(self, role: Role, settings: Settings, scratch: str) -> None:
        self.role, self.started_at = role, time.monotonic()
        self.log = settings.inside_home("logs") / f"{role}.log"
        self.log.parent.mkdir(exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                # -P keeps the user's folder off the import path.
                [sys.executable, "-P", "-m", "cabinscope", "serve", role, "--parent", str(os.getpid())],
                env=os.environ | settings.to_environment() | {"TMPDIR": scratch},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        lines = [line for line in lines if not line.startswith("\t")]  # Not a frame of a Java stack.
        return lines[-1] if lines else f"exit status {self.process.returncode}"

    def reap(self, deadline: float) -> None:
        """Wait for the process until `deadline`, then kill all that is left of its group."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(0, deadline - time.monotonic()))
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
