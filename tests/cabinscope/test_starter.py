"""The starter on real video."""

import av
import pytest

import cabinscope
from tests.support import videos


def pictures(path, count):
    with av.open(path) as source:
        step = round(source.streams.video[0].average_rate / 10)
        frames = [
            frame
            for index, frame in zip(range(count * step), source.decode(video=0), strict=False)
            if index % step == 0
        ]
        return [frame.to_ndarray(format="rgb24", width=600, height=304) for frame in frames]


def test_a_call_between_two_stretches_of_driving_is_the_only_segment(eval_data, tmp_path):
    driving, calling = (pictures(eval_data / "footage" / name, 50) for name in ("phone.mp4", "call.mp4"))
    path = videos.write(tmp_path / "drive.mp4", 15, draw=(driving + calling + driving).__getitem__)
    result = cabinscope.analyze(path)
    (segment,) = result.segments
    assert (result.status, segment.label) == ("complete", "phone_call")
    assert (segment.start_s, segment.end_s) == pytest.approx((5, 10), abs=1)


def test_a_picture_with_no_driver_accuses_nobody(ball_video):
    assert cabinscope.analyze(ball_video).segments == ()
