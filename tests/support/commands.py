"""Runs the `cabinscope` command as a user does."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

CABINSCOPE = str(Path(sys.executable).with_name("cabinscope"))


def run(*arguments, env=None, cwd=None):
    command = [CABINSCOPE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd)


def refusal(*arguments, **options):
    """The one line with which the command must fail."""
    done = run(*arguments, **options)
    assert done.returncode != 0
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    return line


@contextmanager
def running(*arguments, env):
    command = [CABINSCOPE, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=os.environ | env, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()
