"""Looks for what should have been erased."""

import subprocess


def traces(folder, *texts):
    """The files that have any of these in their name or their bytes.

    Another process reads them, since closing a database's file here would drop this one's locks on it.
    """
    search = ["grep", "-rlsaF", *(f"-e{each}" for each in texts), folder]
    named = [str(path) for path in folder.rglob("*") if any(each in path.name for each in texts)]
    return named + subprocess.run(search, capture_output=True, text=True).stdout.splitlines()
