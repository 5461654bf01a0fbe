"""The messages in which a client uploads a trip."""

from collections.abc import Callable, Iterator, Sequence

from cabinscope_core.api.cameras import placement_message
from cabinscope_core.api.trips import speed_message
from cabinscope_core.speeds import SpeedSample
from cabinscope_core.views import View, size_of
from cabinscope_protos.v1 import ingest_pb2, resources_pb2

CHUNK_BYTES = 1 << 20
CHUNK_SAMPLES = 20_000

OnProgress = Callable[[float, float], None]
"""Gets how much is done, and the total."""


def view_message(view: View) -> ingest_pb2.View:
    sizes = [size_of(path) for path in view.paths]
    for path in view.paths:
        path.open("rb").close()  # gRPC would hide an error that came while it was sending.
    return ingest_pb2.View(name=view.name, file_sizes=sizes, placement=placement_message(view), stream=view.stream)


def requests(
    header: ingest_pb2.TripHeader, views: Sequence[View], speeds: Sequence[SpeedSample], on_progress: OnProgress | None
) -> Iterator[ingest_pb2.UploadTripRequest]:
    yield ingest_pb2.UploadTripRequest(header=header)
    for samples in speed_chunks(speeds):
        yield ingest_pb2.UploadTripRequest(speeds=ingest_pb2.SpeedChunk(samples=samples))
    sent, total = 0, sum(sum(view.file_sizes) for view in header.views)
    for name, path in ((view.name, path) for view in views for path in view.paths):
        with path.open("rb") as file:
            while data := file.read(CHUNK_BYTES):
                yield ingest_pb2.UploadTripRequest(chunk=ingest_pb2.VideoChunk(view=name, data=data))
                sent += len(data)
                if on_progress:
                    on_progress(sent, total)


def speed_chunks(speeds: Sequence[SpeedSample]) -> Iterator[list[resources_pb2.SpeedSample]]:
    for start in range(0, len(speeds), CHUNK_SAMPLES):
        yield [speed_message(each) for each in speeds[start : start + CHUNK_SAMPLES]]
