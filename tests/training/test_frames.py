import numpy as np

from cabinscope_core.results import Span
from cabinscope_core.views import View
from cabinscope_core.windows import Source
from cabinscope_ingest.cutting import cut
from cabinscope_training.frames import Reel
from tests.support import bundles, videos


def test_training_sees_the_very_clips_that_ingest_cuts(tmp_path):
    view = View(videos.write(tmp_path / "a.mp4", 5, fps=30))
    track = bundles.track(feeds={"wide": {"size": 32, "frames": 16, "step_s": 4 / 30}})
    reel = Reel.extract(view, track.feeds["wide"], bundles.DETECTOR, tmp_path / "a.frames")
    *clips, _ = cut([view], bundles.manifest(main=track), bundles.DETECTOR)
    for clip in clips:
        middle = round((clip.index + 0.5) * 30 / 4)
        np.testing.assert_array_equal(reel.clip(middle), clip.frames[Source("wide", "cabin")])


def test_nothing_is_learnt_from_a_gap(tmp_path):
    view = View(videos.write(tmp_path / "a.mp4", 6, keep=lambda time_s: not 2 <= time_s < 4))
    feed = bundles.track(feeds={"f": {"size": 48, "frames": 4, "step_s": 0.1}}).feeds["f"]
    reel = Reel.extract(view, feed, bundles.DETECTOR, tmp_path / "a.frames")
    assert list(reel.ticks_in(Span("any", 1, 99))) == [range(10, 20), range(40, 60)]
    assert [videos.number_of(frame) for frame in reel.clip(40)] == [40, 40, 40, 41]
