from collections import defaultdict
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.manifest import Viterbi
from cabinscope_core.results import Unobserved
from cabinscope_localization.localizer import Localizer, result_of
from cabinscope_localization.viterbi import ViterbiDecoder
from tests.support import bundles

scripts = st.lists(st.tuples(st.sampled_from("0012?"), st.integers(1, 15)), min_size=1, max_size=12).map(
    lambda runs: "".join(mark * length for mark, length in runs)
)


def timed_findings(script, duration_s=None):
    """Each finding, with the number of windows that had come when it was made."""
    labelling = bundles.track().labelling
    localizer = Localizer("main", labelling, lambda: ViterbiDecoder(Viterbi(), labelling), "id")
    found = [(each.index + 1, finding) for each in bundles.windows(script) for finding in localizer.push(each)]
    return found + [(len(script), finding) for finding in localizer.finish(duration_s or len(script))]


def result(script, duration_s=None):
    return result_of([finding for _, finding in timed_findings(script, duration_s)], len(script))


def spans(script, duration_s=None):
    return [(each.label, each.start_s, each.end_s) for each in result(script, duration_s).segments]


def test_activities_become_segments_and_the_background_does_not():
    assert spans("000001111100000222220000") == [("call", 5, 10), ("drink", 15, 20)]


def test_one_stray_window_neither_makes_nor_splits_a_segment():
    assert spans("0000100000111110111110000") == [("call", 10, 21)]


def test_a_segment_that_lasts_to_the_end_ends_with_the_video():
    assert spans("0000011111", duration_s=10.4) == [("call", 5, 10.4)]


def test_a_twenty_minute_call_is_one_segment():
    assert spans("0" * 10 + "1" * 1200 + "0" * 10) == [("call", 10, 1210)]


def test_an_unobserved_span_splits_a_segment_and_makes_the_result_partial():
    assert spans("11111??11111") == [("call", 0, 5), ("call", 7, 12)]
    assert result("11111??11111").unobserved == (Unobserved("main", 5, 7, "no_frames"),)
    assert result("11111??11111").status == "partial"


def test_a_false_start_is_withdrawn():
    assert [finding.kind for _, finding in timed_findings("00001000000")] == ["started", "withdrawn"]


@given(scripts)
def test_each_segment_starts_once_then_ends_or_is_withdrawn_within_the_look_ahead(script):
    kinds = defaultdict(list)
    for time_s, finding in timed_findings(script):
        if not isinstance(finding, Unobserved):
            kinds[finding.number].append(finding.kind)
            assert time_s - finding.segment.end_s <= 15
    assert all(each in (["started", "ended"], ["started", "withdrawn"]) for each in kinds.values())


@given(scripts)
def test_segments_and_unobserved_spans_never_overlap_and_no_blind_window_goes_unreported(script):
    found = result(script)
    edges = sorted((each.start_s, each.end_s) for each in (*found.segments, *found.unobserved))
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(edges))
    blind = {index for span in found.unobserved for index in range(int(span.start_s), int(span.end_s))}
    assert blind == {index for index, mark in enumerate(script) if mark == "?"}
