"""Pictures of real drivers, from the evaluation data, ten a second."""

from functools import cache

import av


@cache
def pictures(path, seconds, width=600, height=304):
    with av.open(path) as source:
        frames = []
        for frame in source.decode(video=0):
            while len(frames) < 10 * seconds and len(frames) <= 10 * frame.time + 0.01:
                frames.append(frame.to_ndarray(format="rgb24", width=width, height=height, interpolation="AREA"))
            if len(frames) == 10 * seconds:
                break
        return frames


def drive(eval_data):
    """15 s, with a call from 5 s to 10 s."""
    driving, calling = (pictures(eval_data / "footage" / name, 5) for name in ("phone.mp4", "call.mp4"))
    return driving + calling + driving
