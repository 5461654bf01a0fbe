from cabinscope_core.manifest import Viterbi
from cabinscope_core.results import Unobserved
from cabinscope_localization.localizer import result_of
from cabinscope_localization.methods import new_localizer
from tests.support import bundles


def findings(script, duration_s=None, certainty=0.9, **settings):
    localizer = new_localizer("main", bundles.track().labelling, Viterbi(**settings), None)
    found = [finding for window in bundles.windows(script, certainty=certainty) for finding in localizer.push(window)]
    return found + localizer.finish(duration_s or len(script))


def test_one_stray_window_makes_no_segment():
    assert findings("000010000") == findings("000000001") == []


def test_a_label_can_have_a_start_cost_of_its_own():
    told = [event.segment.label for event in findings("0001000200", certainty=0.99, start_costs={"drink": 3})]
    assert told == ["drink", "drink"]


def test_a_segment_that_lasts_to_the_end_ends_with_the_video():
    assert findings("0000011111", duration_s=10.4)[-1].segment.end_s == 10.4


def test_an_unobserved_span_makes_the_result_partial():
    result = result_of(findings("000??000"), 8, [])
    assert (result.status, result.unobserved) == ("partial", (Unobserved("main", 3, 5, "no_frames"),))


def test_a_start_that_later_windows_contradict_is_withdrawn():
    told = [(each.kind, each.segment.label) for each in findings("000112222222000")]
    assert told == [("started", "call"), ("withdrawn", "call"), ("started", "drink"), ("ended", "drink")]


def test_a_segment_below_the_least_confidence_is_never_announced():
    assert len(findings("000111111000", certainty=0.7)) == 2
    assert findings("000111111000", certainty=0.7, min_confidence=0.8) == []
