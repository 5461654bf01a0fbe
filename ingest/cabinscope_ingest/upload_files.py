"""Writes the chunks of an upload to its views' files."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cabinscope_core.api.cameras import placement_from
from cabinscope_core.api.trips import speed_from
from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.speeds import MAX_SAMPLES, SpeedSample, checked
from cabinscope_core.views import View, view_name
from cabinscope_protos.v1 import ingest_pb2

Requests = Iterator[ingest_pb2.UploadTripRequest]


def receive(header: ingest_pb2.TripHeader, requests: Requests, folder: Path) -> tuple[list[View], list[SpeedSample]]:
    views = [_view(each, folder) for each in header.views]
    files = {view.name: _Files(view, each.file_sizes) for view, each in zip(views, header.views, strict=True)}
    return views, _write(requests, files)


def _view(message: ingest_pb2.View, folder: Path) -> View:
    name = view_name(message.name)
    first, *later = (folder / f"{name}.{part}" for part in range(len(message.file_sizes)))
    stream = message.stream if message.HasField("stream") else None
    return View(first, name, later=tuple(later), stream=stream, **placement_from(message.placement))


class _Files:
    """Splits one view's bytes into its files."""

    def __init__(self, view: View, sizes: Sequence[int]) -> None:
        self.total = self.missing = sum(sizes)
        self._unfilled = deque(zip(view.paths, sizes, strict=True))

    def write(self, data: memoryview) -> None:
        self.missing -= len(data)
        while data:
            path, room = self._unfilled.popleft()
            with path.open("ab") as file:
                file.write(data[:room])
            if room > len(data):
                self._unfilled.appendleft((path, room - len(data)))
            data = data[room:]


def _write(requests: Requests, views: Mapping[str, _Files]) -> list[SpeedSample]:
    samples: list[SpeedSample] = []
    for request in requests:
        if request.HasField("speeds"):
            samples += map(speed_from, request.speeds.samples)
            if len(samples) > MAX_SAMPLES:
                raise LimitError(f"past the limit of {MAX_SAMPLES:,} speed samples")
            continue
        if not request.HasField("chunk"):
            raise InputError("only chunks may follow the header")
        if (name := view_name(request.chunk.view)) not in views:
            raise InputError(f"unknown view {name}: the header has {', '.join(views)}")
        if len(data := request.chunk.data) > views[name].missing:
            raise InputError(f"view {name}: more bytes came than the {views[name].total} in the header")
        views[name].write(memoryview(data))
    for name, files in views.items():
        if files.missing:
            raise InputError(
                f"view {name}: the upload ended after {files.total - files.missing} of {files.total} bytes"
            )
    return checked(samples)
