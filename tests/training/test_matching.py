import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.results import Segment, Span
from cabinscope_training.matching import Comparison, mean_average_precision, overlap_score


def segment(label, start_s, end_s, confidence=1.0):
    return Segment("main", label, start_s, end_s, confidence, (), "")


@pytest.mark.parametrize(
    ("reported", "score"),
    [
        ([("call", 10, 40)], 1),
        ([("call", 20, 40)], 2 / 3),
        ([("call", 21, 40)], 0),
        ([("drink", 10, 40)], 0),
        ([("call", 10, 40), ("call", 12, 40)], 1 / 2),
        ([], 0),
    ],
)
def test_the_overlap_score_follows_the_contests_rule(reported, score):
    compared = Comparison([Span("call", 10, 40)], [segment(*each) for each in reported])
    assert overlap_score([compared]) == pytest.approx(score)


def test_average_precision_rewards_ranking_the_true_segments_first():
    truth = [Span("call", 0, 10), Span("call", 20, 30)]
    reported = [segment("call", 0, 10, 0.9), segment("call", 50, 60, 0.8), segment("call", 20, 30, 0.7)]
    assert mean_average_precision([Comparison(truth, reported)], 0.5) == pytest.approx((1 + 2 / 3) / 2)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 30)), min_size=1, max_size=10))
def test_the_truth_scores_one_against_itself_and_less_with_a_false_segment(parts):
    truth = [Span(label, 40 * i, 40 * i + length) for i, (label, length) in enumerate(parts)]
    perfect = [segment(*span) for span in truth]
    assert overlap_score([Comparison(truth, perfect)]) == mean_average_precision([Comparison(truth, perfect)], 0.7) == 1
    assert overlap_score([Comparison(truth, [*perfect, segment("a", 999, 1000)])]) < 1
