from cabinscope_core.results import Result, Segment, Span, Unobserved
from cabinscope_training.datasets import Recording
from cabinscope_training.evaluation import LabelFigures, Outcome, evaluate
from tests.support import bundles


def test_figures_on_a_trip_that_is_small_enough_to_count_by_eye():
    spans = (Span("normal", 0, 4), Span("call", 4, 8), Span("normal", 8, 10))
    found = [("drink", 0, 1), ("call", 5, 8), ("call", 11, 12)]  # False; late; in unlabelled time.
    result = Result.of(
        12, [Segment("main", *each, 1, (), "") for each in found], [Unobserved("main", 9, 10, "covered")]
    )
    outcome = Outcome(
        Recording("r", "d", spans, ()), bundles.track().labelling, bundles.windows("200001110?01"), result
    )
    report = evaluate([outcome], "normal")
    assert (report.seconds, report.accuracy) == (10, 0.7)
    assert report.labels["call"] == LabelFigures(seconds=4, precision=1, recall=0.75)
    assert report.confusion["normal"] == {"normal": 4, "call": 0, "drink": 1, "unobserved": 1}
    assert report.views["cabin"] == report.views["ensemble"] == {"normal": 0.8, "call": 0.75, "all": 7 / 9}
    assert (report.overlap_score, report.segment_recall, report.false_segments_per_hour) == (0.375, 1, 360)
