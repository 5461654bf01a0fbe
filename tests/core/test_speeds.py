import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.errors import InputError
from cabinscope_core.speed_files import as_samples
from cabinscope_core.speeds import MAX_GAP_S, REACH_S, check_within, checked, top_speed


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ([(0, 0), (30, 0)], 0),
        ([(0, 0), (15, 72), (30, 0)], 72),
        ([(0, 0), (30, 90)], 60),
        ([(12, 5), (17, 5)], 5),
        ([], None),
        ([(0, 0), (12, 0)], None),
        ([(0, 0), (31, 0)], None),
    ],
)
def test_the_top_speed_from_10_to_20_s(samples, expected):
    assert top_speed(checked(samples), 10, 20) == expected


@given(st.dictionaries(st.integers(0, 200), st.integers(0, 130), max_size=20), st.integers(0, 150), st.integers(1, 60))
def test_a_speed_is_given_only_if_each_moment_is_near_samples_and_is_never_below_one(speeds, start_s, length_s):
    def is_known(time_s):
        before, after = [t for t in speeds if t <= time_s], [t for t in speeds if t >= time_s]
        is_between = before and after and min(after) - max(before) <= MAX_GAP_S
        return is_between or any(abs(each - time_s) <= REACH_S for each in speeds)

    top = top_speed(checked(speeds.items()), start_s, start_s + length_s)
    assert (top is not None) == all(is_known(start_s + half / 2) for half in range(2 * length_s + 1))
    if top is not None:
        assert (
            max((v for t, v in speeds.items() if 0 <= t - start_s <= length_s), default=0)
            <= top
            <= max(speeds.values())
        )


@pytest.mark.parametrize(
    "text",
    [
        "time_s,speed_kmh\n0,0\n61.5,36\n",
        "Van 7\n\nSpeed (km/h);Time\r\n0;0:00\r\n;0:30\r\n\r\n36,0;1:01,5\r\n",
        "offset\tspeed_mps\tlat\n61.5 s\t10\t1\n0\t0\t1\n30\tNaN\t1",
        "time,speed\n0,0 mph\n61.5,36 km/h\n61.5,20 km/h",
    ],
)
def test_a_file_reads_the_same_however_it_is_typed(tmp_path, text):
    (path := tmp_path / "speed.csv").write_text(text)
    assert as_samples(path) == [(0, 0), (61.5, 36)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,speed\n0,50", "line 2: the unit"),
        ("time,speed_kmh,speed_mph\n0,50,31", "keep one"),
        ("time,speed_kmh\n0,-1", "line 2: '-1' is not a speed"),
        ("time,speed_kmh\n0,5000", "not from 0 to 500"),
        ("time,speed_kmh\n1800000000,50", "count from its first frame"),
        ("time,speed_kmh\n14:03:22,50", "none is inside"),
        ("time;speed_kmh\n0,5;50\n1.250;50", "thousands or a fraction"),
        ("time,speed_kmh\n0,", "no speeds"),
        ("a,b\n1,2", "no header"),
    ],
)
def test_a_doubtful_file_gets_its_cause(tmp_path, text, cause):
    (path := tmp_path / "speed.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        check_within(as_samples(path), 600)
