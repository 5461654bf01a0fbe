import zipfile

import numpy as np
import pytest

from cabinscope_core.errors import UnavailableError
from cabinscope_ingest.face_detector import FaceDetector

BLACK = np.zeros((9, 9, 3), np.uint8)


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder that is pip's only source of packages."""
    (folder := tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def test_a_download_that_fails_says_what_was_wanted(index, tmp_path):
    with pytest.raises(UnavailableError, match="cannot download the face detector: pip could not fetch mediapipe"):
        FaceDetector(tmp_path / "cache").detect(BLACK)


def test_a_wheel_with_another_hash_is_refused_and_nothing_of_it_is_kept(index, tmp_path):
    with zipfile.ZipFile(index / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    with pytest.raises(UnavailableError, match="its hash differs"):
        FaceDetector(tmp_path / "cache").detect(BLACK)
    assert [path.suffix for path in (tmp_path / "cache" / "faces").iterdir()] in ([], [".lock"])
