import subprocess
import sys

from cabinscope_core.files import building, remove_abandoned_drafts


def test_a_killed_writers_draft_is_removed_and_a_live_ones_is_not(tmp_path):
    code = f"""
import os, pathlib
from cabinscope_core.files import building
with building(pathlib.Path({str(tmp_path)!r}, "killed")) as draft:
    (draft / "video").write_text("half")
    os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", code])
    assert list(tmp_path.rglob("video"))
    with building(tmp_path / "live") as draft:
        (draft / "video").write_text("whole")
        remove_abandoned_drafts(tmp_path)
    assert [path.relative_to(tmp_path).as_posix() for path in sorted(tmp_path.rglob("*"))] == ["live", "live/video"]
