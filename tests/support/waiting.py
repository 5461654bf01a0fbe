"""Tests poll to a deadline, and never sleep for a guessed time."""

import time


def eventually(check, within_s=60):
    """The first truthy value of `check()`."""
    deadline = time.monotonic() + within_s
    while not (value := check()):
        assert time.monotonic() < deadline, f"not true within {within_s} s"
        time.sleep(0.05)
    return value
