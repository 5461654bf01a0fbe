"""Lines a trip's views up by time and cuts them into clips."""

import heapq
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack

from cabinscope_core.manifest import Manifest, Track
from cabinscope_core.views import Crop, View
from cabinscope_core.windows import Clip, Reason, Source, TripEnd
from cabinscope_ingest.reading import shots
from cabinscope_ingest.sampling import Sample, Sampler
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.video import Video, open_video


class TrackCutter:
    """Gives a window's clip once each of the track's feeds has given its sample, or has ended."""

    def __init__(self, name: str, track: Track, sources: Sequence[Source], crops: Mapping[str, Crop]) -> None:
        self.name, self.windows = name, 0
        self._hop_s = track.hop_s
        self._samplers = {each: Sampler(track.feeds[each.name], track.hop_s, crops[each.view]) for each in sources}
        self._waiting: dict[Source, deque[Sample]] = {each: deque() for each in sources}

    def add(self, view: str, shot: Shot | None) -> Iterator[Clip]:
        """Take a view's next shot, or None at its end."""
        for source in [each for each in self._samplers if each.view == view]:
            samples = self._samplers[source].add(shot) if shot else self._samplers.pop(source).finish()
            self._waiting[source].extend(samples)
        while any(self._waiting.values()) and all(self._waiting[each] for each in self._samplers):
            yield self._clip({source: queue.popleft() for source, queue in self._waiting.items() if queue})

    def finish(self, duration_s: float) -> Iterator[Clip]:
        """Empty clips for the time by which other tracks' views outlast this one's."""
        while self.windows == 0 or (self.windows + 0.5) * self._hop_s < duration_s:
            yield self._clip({})

    def _clip(self, samples: Mapping[Source, Sample]) -> Clip:
        frames = {source: sample for source, sample in samples.items() if not isinstance(sample, Reason)}
        reason = next((sample for sample in samples.values() if isinstance(sample, Reason)), None)
        if reason is None and (not samples or len(samples) < len(self._waiting)):
            reason = Reason.NO_FRAMES
        self.windows += 1
        return Clip(self.name, self.windows - 1, frames, reason=reason)


def cut(views: Sequence[View], manifest: Manifest, *, uploaded: bool = False) -> Generator[Clip | TripEnd, None, None]:
    """Every clip of a trip, each track's in order, and then its end."""
    crops = {view.name: view.crop for view in views}
    cutters = [
        TrackCutter(name, manifest.tracks[name], sources, crops)
        for name, sources in manifest.sources([view.name for view in views]).items()
    ]
    duration_s = 0.0
    with ExitStack() as files:
        videos = {view.name: files.enter_context(open_video(view, _called(view, uploaded))) for view in views}
        merged = heapq.merge(*(_timed(*each) for each in videos.items()), key=lambda each: each[0])
        for duration_s, view, shot in merged:  # noqa: B007 (the last time is the duration)
            for cutter in cutters:
                yield from cutter.add(view, shot)
    for cutter in cutters:
        yield from cutter.finish(duration_s)
    yield TripEnd(round(duration_s, 3), {cutter.name: cutter.windows for cutter in cutters})


def inspect(views: Sequence[View], manifest: Manifest, *, uploaded: bool = False) -> float:
    """Refuse, without decoding it, a trip that cannot be cut. Returns about how long it is, or 0."""
    manifest.sources([view.name for view in views])
    lengths = []
    for view in views:
        with open_video(view, _called(view, uploaded)) as video:
            lengths.append(video.expected_s)
    return max(lengths)


def _called(view: View, uploaded: bool) -> str:
    """Where the server keeps an upload is none of the client's business."""
    return f"view {view.name}" if uploaded else str(view.path)


def _timed(view: str, video: Video) -> Iterator[tuple[float, str, Shot | None]]:
    for shot in shots(video):
        yield shot.end_s, view, shot
    yield shot.end_s, view, None
