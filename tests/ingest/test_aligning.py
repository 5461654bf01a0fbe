import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.windows import Source
from cabinscope_ingest.aligning import Aligner, Sampled
from cabinscope_ingest.receiving import ArrivalClock, FallenBehindError
from tests.support import bundles


def sampled(view, window):
    return Sampled("main", Source("picture", view), window, np.full((1, 1, 1, 3), window, np.uint8))


def views_of(clips):
    return [(clip.index, sorted(source.view for source in clip.frames)) for clip in clips]


def test_a_window_waits_for_a_late_view_only_until_it_is_overdue():
    aligner = Aligner(bundles.manifest(), ["dash", "rear"])
    aligner.add(sampled("dash", 0))
    assert views_of(aligner.clips()) == []
    assert views_of(aligner.clips(lambda _, window: window < 2)) == [(0, ["dash"]), (1, [])]
    for late in (sampled("rear", 0), sampled("rear", 2), sampled("dash", 2)):
        aligner.add(late)
    assert views_of(aligner.clips()) == [(2, ["dash", "rear"])]


@given(st.permutations([(view, window) for view in "abc" for window in range(5)]))
def test_the_order_of_arrival_changes_nothing(arrivals):
    aligner, clips = Aligner(bundles.manifest(), "abc"), []
    for arrival in arrivals:
        aligner.add(sampled(*arrival))
        clips += aligner.clips()
    assert views_of(clips) == [(window, list("abc")) for window in range(5)]
    assert all((frames == clip.index).all() for clip in clips for frames in clip.frames.values())


def mapped(arrivals):
    """Our time for each frame, from pairs of its timestamp and when it arrived."""
    now = [0.0]
    clock = ArrivalClock(lambda: now[0])
    for clock_s, now[0] in arrivals:
        yield clock(clock_s)


def test_network_jitter_does_not_move_frames_in_time():
    times = list(mapped((500 + t, t + 0.1 + 0.6 * (t % 3 == 1)) for t in range(20)))
    assert times == pytest.approx([t + 0.1 for t in range(20)], abs=0.01)


def test_a_slow_camera_clock_is_followed_for_a_day():
    *_, last = mapped((t * 0.9995, t) for t in range(0, 86_401, 10))
    assert last == pytest.approx(86_400, abs=0.1)


def test_video_that_stays_late_is_given_up():
    with pytest.raises(FallenBehindError):
        list(mapped((t / 2, t) for t in range(20)))
