"""The work of the headline benchmark: three 1080p30 cameras of real footage, and the papers' six models.

The weights are random, which changes no model's cost. It does make arbitrary how often a DA or NDA model is skipped,
so the bar for that is set to give the share that a trained bundle has.
"""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.measuring import encode, footage, repeat
from cabinscope_core.bundle import Bundle
from cabinscope_core.manifest import Engagement
from cabinscope_core.settings import Settings
from cabinscope_core.views import View
from cabinscope_core.windows import Clip, Source
from cabinscope_inference.loading import ModelKey, load_model
from cabinscope_ingest.cutting import cut
from cabinscope_training.shortcuts import Shortcut
from cabinscope_training.speeding import write_with
from tests.support.bundles import DETECTOR
from tests.support.full_size import VIEWS, full_size_bundle

SKIPPED_SHARE = 0.55
"""Of windows, in the trained engagement track of docs/performance.md, on drivers that it had not seen."""


class Work:
    """Whatever is in `folder` already is not made again."""

    def __init__(self, folder: Path, seconds: int) -> None:
        self.folder = folder
        if not (folder / "bundle").exists():
            encode(footage("phone.mp4", 1920, 1080), folder / "drive.mp4")
            full_size_bundle(folder)
        self.video, self.plain = repeat(folder / "drive.mp4", seconds), Bundle.open(folder / "bundle")
        self.views = [View(self.video, name) for name in VIEWS]
        self.start = [View(folder / "drive.mp4", name) for name in VIEWS]

    def clips(self, track: str):
        clips = (each for each in cut(self.views, self.plain.manifest, DETECTOR) if isinstance(each, Clip))
        return (each for each in clips if each.track == track and each.frames)

    def bundle(self, taken: set[Shortcut], skipped_share: float = SKIPPED_SHARE) -> Bundle:
        """With these shortcuts, made as `train` makes them."""
        bundle, stored = self.plain, sorted(taken - {Shortcut.BRANCHES})
        for track in bundle.tracks:
            if not (path := self.folder / "-".join([track, *stored])).exists():
                write_with(bundle, track, stored, lambda track=track: islice(self.clips(track), 2, 6), path)
            bundle = Bundle.open(path)
        if Shortcut.BRANCHES not in taken:
            return bundle
        key = ModelKey(bundle.id, "engagement", "engagement")
        model = load_model(bundle, key, "cpu", Settings.from_environment().cache)
        lesser = [min(model([each.frames[Source("face", "dash")]])[0]) for each in self.clips("engagement")]
        rule = Engagement(skip_below=float(np.quantile(lesser, skipped_share)))
        track = bundle.tracks["engagement"].model_copy(update={"fusion": rule})
        return bundle.changed(tracks=bundle.tracks | {"engagement": track})
