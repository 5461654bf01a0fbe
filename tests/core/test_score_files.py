import json
import zipfile

import numpy as np

from cabinscope_core.manifest import Ensemble
from cabinscope_core.score_files import ScoreFile


def test_a_file_of_format_1_opens_whole(tmp_path):
    np.savez(path := tmp_path / "a.npz", labels=["calm", "call"], hop_s=1.0, dash=[[0.25, 0.75], [np.nan, np.nan]])
    notes = {"format": 1, "track": "main", "background": ["calm"], "duration_s": 2.25, "reasons": {"1": "frozen"}}
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = json.dumps(
            notes | {"fusion": {"rule": "ensemble", "weights": {"dash": {"call": 2}}}}
        ).encode()
    scores = ScoreFile.load(path)
    assert (scores.duration_s, scores.views["dash"][0, 1], scores.notes.reasons) == (2.25, 0.75, {1: "frozen"})
    assert scores.notes.fusion == Ensemble(weights={"dash": {"call": 2}})
