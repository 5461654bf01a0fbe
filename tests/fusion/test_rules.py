import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.bundle import Bundle
from cabinscope_core.results import Reason
from cabinscope_core.windows import Scores, Source
from cabinscope_fusion.rules import ensemble, fuse
from tests.support import bundles

vectors = st.lists(st.floats(0.001, 1), min_size=3, max_size=3).map(
    lambda each: np.float32(each) / np.float32(sum(each))
)


def scores(**views):
    return Scores("main", 0, {Source("picture", view): np.float32(each) for view, each in views.items()})


def test_a_view_counts_more_for_the_class_that_it_is_weighted_for():
    track = bundles.track(fusion={"weights": {"dash": {"call": 3}}})
    fused = fuse(scores(dash=[0.2, 0.8, 0], rear=[0.6, 0.4, 0]), track)
    assert fused.distribution == pytest.approx(np.array([0.4, 0.7, 0]) / 1.1)
    assert list(fused.views) == ["dash", "rear"]


@given(vectors, vectors)
def test_a_view_that_is_alone_passes_unchanged_whatever_its_weights(probabilities, weights):
    assert ensemble({"dash": probabilities}, {"dash": weights}) == pytest.approx(probabilities, abs=1e-5)


@given(st.lists(st.tuples(vectors, vectors), min_size=1, max_size=3))
def test_the_result_is_a_distribution(views):
    fused = ensemble(*({str(i): view[part] for i, view in enumerate(views)} for part in (0, 1)))
    assert fused.sum() == pytest.approx(1, abs=1e-5)
    assert fused.min() >= 0


def test_no_view_means_unobserved_and_not_normal():
    fused = fuse(Scores("main", 0, {}, reason=Reason.COVERED), bundles.track())
    assert (fused.distribution, fused.reason) == (None, Reason.COVERED)


ENGAGEMENT = Bundle.open("simulated").tracks["engagement"]
PARTS = {
    Source("engagement", "dash"): np.float32([0.25, 0.75]),
    Source("da", "rear"): np.float32([0.8, 0.2]),
    Source("nda", "rear"): np.float32([0.4, 0.3, 0.2, 0.1]),
}


def test_engagement_scales_each_branch_as_in_eq_4_to_6():
    fused = fuse(Scores("engagement", 0, PARTS), ENGAGEMENT)
    assert fused.distribution == pytest.approx([0.2, 0.05, 0.3, 0.225, 0.15, 0.075])
    assert list(fused.views) == ["dash", "rear"]


@pytest.mark.parametrize("lost", ["dash", "rear"])
def test_without_one_of_its_feeds_the_engagement_track_is_unobserved(lost):
    left = {source: each for source, each in PARTS.items() if source.view != lost}
    fused = fuse(Scores("engagement", 0, left, reason=Reason.COVERED), ENGAGEMENT)
    assert (fused.distribution, fused.reason) == (None, Reason.COVERED)


ANY_VIEW = bundles.track(fusion={"rule": "any_view"})


def test_a_view_that_shows_nothing_does_not_erase_a_call():
    fused = fuse(scores(dash=[0.1, 0.89, 0.01], rear=[0.99, 0.005, 0.005]), ANY_VIEW)
    assert fused.distribution == pytest.approx([0.1, 0.89, 0.01])


@given(vectors, vectors)
def test_another_view_never_lowers_the_odds_of_an_activity_against_the_background(first, second):
    alone, both = (fuse(each, ANY_VIEW).distribution for each in (scores(a=first), scores(a=first, b=second)))
    assert alone == pytest.approx(first, abs=1e-5)
    assert both.sum() == pytest.approx(1, abs=1e-5)
    assert (both[1:] / both[0] >= 0.999 * alone[1:] / alone[0]).all()
