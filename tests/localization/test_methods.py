"""What every live method must do, and the steps of the paper's."""

import pickle
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cabinscope_core.manifest import Merging, Ranker, Viterbi
from cabinscope_core.results import Unobserved
from cabinscope_core.windows import Fused
from cabinscope_localization.methods import new_localizer
from cabinscope_localization.offline import localize
from cabinscope_localization.once import conditional_decision, restore_missing_labels
from cabinscope_localization.runs import Run
from tests.support import bundles

LABELLING = bundles.track().labelling

scripts = st.lists(
    st.tuples(st.sampled_from("0012?"), st.integers(1, 12) | st.integers(25, 50)), min_size=1, max_size=10
).map(lambda runs: "".join(mark * length for mark, length in runs))


@pytest.fixture(scope="module", params=[Viterbi(), Merging(), Ranker()], ids=lambda each: each.method)
def method(request):
    return request.param, request.getfixturevalue("fitted") if request.param.method == "ranker" else None


def spans(method, windows, once=False):
    result = localize("main", LABELLING, windows, len(windows), *method, once)
    return [(each.label, each.start_s, each.end_s) for each in result.segments]


def ranked(*rows):
    """Windows from rows of probabilities: normal, call, drink."""
    return [Fused("main", i, np.float32(row), {"cabin": np.float32(row)}) for i, row in enumerate(rows)]


def test_activities_become_segments_and_the_background_does_not(method):
    assert spans(method, bundles.windows("000001111100000222220000")) == [("call", 5, 10), ("drink", 15, 20)]


def test_a_trip_may_begin_and_end_in_an_activity(method):
    assert spans(method, bundles.windows("111111000000022222")) == [("call", 0, 6), ("drink", 13, 18)]


@pytest.mark.parametrize("length", [29, 30, 31, 32, 45, 1200])
def test_a_call_of_any_length_is_one_segment_despite_stray_windows(method, length):
    call = "".join("02"[i % 2] if i % 17 == 9 and i < length - 3 else "1" for i in range(length))
    assert spans(method, bundles.windows("0" * 10 + call + "0" * 20)) == [("call", 10, 10 + length)]


def test_five_drinks_are_five(method):
    assert spans(method, bundles.windows(("0" * 8 + "222") * 5 + "0")) == [
        ("drink", s, s + 3) for s in range(8, 55, 11)
    ]


def test_no_segment_bridges_an_unobserved_span(method):
    assert spans(method, bundles.windows("111111?111111")) == [("call", 0, 6), ("call", 7, 13)]


def test_memory_does_not_grow_with_the_trip(method):
    localizer, sizes = new_localizer("main", LABELLING, *method), []
    for window in bundles.windows(("0" * 9 + "222" + "0" * 8 + "1" * 80) * 20):
        localizer.push(window)
        if window.index % 500 == 99:
            sizes.append(len(pickle.dumps(localizer._decoder)))
    assert max(sizes) < 1.05 * min(sizes)


@settings(max_examples=60)
@given(scripts, st.integers(0, 99))
def test_whatever_the_scores_each_segment_starts_once_is_final_in_15_s_and_overlaps_nothing(method, script, seed):
    localizer, kinds, edges = new_localizer("main", LABELLING, *method), defaultdict(list), []
    windows = bundles.windows(script, noise=np.random.default_rng(seed))
    timed = [(window.index + 1, finding) for window in windows for finding in localizer.push(window)]
    for time_s, finding in timed + [(len(script), each) for each in localizer.finish(len(script))]:
        if isinstance(finding, Unobserved):
            edges.append((finding.start_s, finding.end_s, "?"))
            continue
        kinds[finding.number].append(finding.kind)
        if finding.kind == "ended":
            edges.append((finding.segment.start_s, finding.segment.end_s, ""))
            assert finding.segment.start_s < finding.segment.end_s <= time_s <= finding.segment.end_s + 15
    assert all(each in (["started", "ended"], ["started", "withdrawn"]) for each in kinds.values())
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(sorted(edges)))
    blind = {index for start, end, mark in edges if mark for index in range(int(start), int(end))}
    assert blind == {index for index, mark in enumerate(script) if mark == "?"}


CALM, CALL, DRINK = (0.9, 0.04, 0.06), (0.05, 0.9, 0.05), (0.05, 0.05, 0.9)
CALL_SECOND = (0.1, 0.3, 0.6)


def test_conditional_merging_bridges_a_gap_only_where_the_label_stays_top_2():
    assert spans((Merging(), None), ranked(*[CALL] * 3, *[CALL_SECOND] * 3, *[CALL] * 3)) == [("call", 0, 9)]
    assert spans((Merging(), None), ranked(*[CALL] * 3, *[CALM] * 3, *[CALL] * 3)) == [("call", 0, 3), ("call", 6, 9)]


def test_conditional_merging_removes_noise():
    assert spans((Merging(), None), ranked(CALM, CALL, CALM, CALM, CALM)) == []


def test_conditional_decision_keeps_the_best_supported_run_of_a_label():
    windows = ranked(*[(0.4, 0.5, 0.1)] * 3, CALM, *[CALL] * 2, DRINK)
    weak, strong, drink = (Run(*each, 0, frozenset()) for each in ((1, 0, 3), (1, 4, 6), (2, 6, 7)))
    assert conditional_decision([weak, strong, drink], windows) == [strong, drink]


def test_a_missing_label_is_restored_from_top_2_in_free_time():
    windows = ranked(*[CALL_SECOND] * 4, CALM, *[(0.6, 0.35, 0.05)] * 2, CALM, (0.8, 0.15, 0.05))
    restored = restore_missing_labels([Run(2, 0, 4, 0.6, frozenset())], windows, LABELLING)
    assert [run[:3] for run in restored] == [(2, 0, 4), (1, 5, 7)]


def test_only_once_per_class_drops_repeats_and_invents_activities(method):
    windows = ranked(*[CALM] * 9, *[DRINK] * 4, *[CALM] * 9, *[(0.7, 0.25, 0.05)] * 5, *[CALM] * 9, *[DRINK] * 3, CALM)
    assert [label for label, *_ in spans(method, windows, once=True)] in (["drink", "call"], ["call", "drink"])
    assert [label for label, *_ in spans(method, windows)].count("drink") == 2
