"""A sample of a data set's labelled windows, cut as in use and kept on disk."""

import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabinscope_core.codec import pack, unpack_clip
from cabinscope_core.manifest import Manifest
from cabinscope_core.views import MAX_DURATION_S
from cabinscope_core.windows import Clip
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_training.datasets import Dataset
from cabinscope_training.evaluation import labels_at

MAX_RECORDINGS = 24


class Example(NamedTuple):
    """`label` is an index into the track's labels."""

    path: Path
    track: str
    label: int

    def clip(self) -> Clip:
        return unpack_clip(self.track, 0, None, self.path.read_bytes())


def sample_examples(
    dataset: Dataset, one_track: Manifest, detector: FaceDetector, most: int, folder: Path
) -> list[Example]:
    """Each label gets an equal share, so that hours of normal driving cannot hide a loss on the activities."""
    ((name, track),), chance, seen = one_track.tracks.items(), random.Random(0), Counter[int]()
    labels, share = list(track.labels), max(1, most // len(track.labels))
    middles = np.arange(track.hop_s / 2, MAX_DURATION_S + 2 * track.hop_s, track.hop_s)
    kept: dict[Path, Example] = {}
    folder.mkdir()
    for recording in chance.sample(dataset.recordings, min(MAX_RECORDINGS, len(dataset.recordings))):
        known = [each for each in recording.spans if each.label in (*labels, dataset.background)]
        truth = labels_at(middles, known, labels)
        views = one_track.read_among(recording.views)
        for clip in cut(views, one_track, detector) if views else ():
            if isinstance(clip, Clip) and clip.frames and (label := int(truth[clip.index])) >= 0:
                seen[label] += 1
                # Reservoir sampling: each window of a label is equally likely to be among those kept.
                if (slot := seen[label] - 1 if seen[label] <= share else chance.randrange(seen[label])) < share:
                    (path := folder / f"{label}-{slot}").write_bytes(pack(clip))
                    kept[path] = Example(path, name, label)
    return list(kept.values())
