import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    sources = {
        path.relative_to(package.parent).as_posix()
        for package in (ROOT / "cabinscope", *ROOT.glob("*/cabinscope_*"))
        for path in package.rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert {"cabinscope_core/bundles/starter/bundle.toml", "cabinscope_protos/v1/ingest.proto"} <= sources
    assert sources <= set(zipfile.ZipFile(wheel).namelist())
