from itertools import accumulate, pairwise

from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.results import Reason
from cabinscope_ingest.timeline import MAX_GAP_S, Timeline


@given(st.lists(st.floats(-100, 100) | st.floats(0, 0.2), min_size=1, max_size=40), st.none() | st.floats(0, 500))
def test_whatever_the_clock_does_time_moves_on_and_no_frame_covers_a_gap(steps, claimed_s):
    timeline = Timeline(frame_s=0.1)
    shots = [shot for clock_s in accumulate(steps) for shot in timeline.add(object, clock_s)]
    shots += timeline.finish(claimed_s)
    for (start_s, end_s), shot in zip(pairwise([0, *(shot.end_s for shot in shots)]), shots, strict=True):
        assert start_s <= end_s
        assert isinstance(shot.content, Reason) or end_s - start_s <= MAX_GAP_S
    assert shots[-1].end_s >= (claimed_s or 0)
