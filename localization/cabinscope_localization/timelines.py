"""The scores behind a stretch of a trip, thinned to what a chart can show."""

import math

import sqlalchemy as sa

from cabinscope_core.api.segments import span_message
from cabinscope_core.api.times import duration
from cabinscope_core.api.trips import speed_message
from cabinscope_core.bundle import Bundle
from cabinscope_core.database import normal_spans, scores, speeds
from cabinscope_core.results import Trip
from cabinscope_protos.v1 import localization_pb2 as pb

MAX_POINTS = 1000


def timeline(db: sa.Connection, trip: Trip, bundle: Bundle, start_s: float, end_s: float) -> pb.GetTimelineResponse:
    samples, normal = speeds.around(db, trip.trip_id, start_s, end_s), normal_spans.of_trip(db, trip.trip_id)
    response = pb.GetTimelineResponse(speeds=map(speed_message, samples[:: _stride(len(samples))]))
    for name, track in bundle.tracks.items():
        activities = {label: index for index, label in enumerate(track.labels) if label not in track.background}
        windows = range(int(start_s / track.hop_s), math.ceil(end_s / track.hop_s))
        windows = windows[:: _stride(len(windows))]
        response.tracks.add(
            track=name,
            labels=list(activities),
            step=duration(windows.step * track.hop_s),
            windows=[
                pb.WindowScores(
                    start_offset=duration(window.index * track.hop_s),
                    probabilities=window.distribution[list(activities.values())].round(3).tolist(),
                )
                for window in scores.at(db, trip.trip_id, name, windows)
                if window.distribution is not None
            ],
            normal_spans=[span_message(span) for span in normal.get(name, ())],
        )
    return response


def _stride(count: int) -> int:
    return max(1, math.ceil(count / MAX_POINTS))
