"""Lines a trip's views up by time: shots go in view by view, and clips come out window by window."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cabinscope_core.manifest import Manifest, Track
from cabinscope_core.results import Reason
from cabinscope_core.views import Placement
from cabinscope_core.windows import Clip, Source
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.sampling import Sample, Sampler
from cabinscope_ingest.timeline import Shot


class Sampled(NamedTuple):
    track: str
    source: Source
    window: int
    sample: Sample
    has_face: bool = False


class Aligner:
    """Gives a window's clip once each view has given its samples or is absent, or once the window is overdue."""

    def __init__(
        self, manifest: Manifest, views: Sequence[str], first_windows: Mapping[str, int] | None = None
    ) -> None:
        self.tracks, self.sources = manifest.tracks, manifest.sources(views)
        self.windows = dict.fromkeys(self.tracks, 0) | dict(first_windows or {})
        """For each track, the index of the next clip."""
        self.absent: set[str] = set()
        self._waiting: dict[tuple[str, int], dict[Source, Sampled]] = {}

    def add(self, sampled: Sampled) -> None:
        if sampled.window >= self.windows[sampled.track]:  # Otherwise it has come too late.
            self._waiting.setdefault((sampled.track, sampled.window), {})[sampled.source] = sampled

    def clips(self, is_overdue: Callable[[Track, int], bool] = lambda *_: False) -> Iterator[Clip]:
        for name, track in self.tracks.items():
            while self._is_whole(name) or is_overdue(track, self.windows[name]):
                yield self._clip(name)

    def rest(self, duration_s: float) -> Iterator[Clip]:
        """The clips, empty ones too, that a trip of this length still lacks."""
        return self.clips(lambda track, window: window == 0 or (window + 0.5) * track.hop_s < duration_s)

    def _is_whole(self, track: str) -> bool:
        samples = self._waiting.get((track, self.windows[track]))
        return samples is not None and all(each in samples or each.view in self.absent for each in self.sources[track])

    def _clip(self, track: str) -> Clip:
        given = self._waiting.pop((track, self.windows[track]), {})
        samples = {
            source: given[source].sample if source in given else Reason.NO_FRAMES for source in self.sources[track]
        }
        frames = {source: sample for source, sample in samples.items() if not isinstance(sample, Reason)}
        if not self.tracks[track].can_score({source.name for source in frames}):
            frames = {}
        faults = {source.view: sample for source, sample in samples.items() if isinstance(sample, Reason)}
        reason = min(faults.values(), default=None if frames else Reason.NO_FRAMES)
        with_face = frozenset(source for source in frames if given[source].has_face)
        self.windows[track] += 1
        return Clip(track, self.windows[track] - 1, frames, with_face, reason=reason, faults=faults)


class ViewSampler:
    """Every feed of one view, from the time `start_s` on."""

    def __init__(
        self, aligner: Aligner, view: str, placement: Placement, detector: FaceDetector, start_s: float = 0
    ) -> None:
        self._samplers = {
            (name, source): Sampler(track.feeds[source.name], track.hop_s, placement, detector, start_s)
            for name, track in aligner.tracks.items()
            for source in aligner.sources[name]
            if source.view == view
        }

    def add(self, shot: Shot | None) -> list[Sampled]:
        """None is the end of the video."""
        return [
            Sampled(*key, *each, has_face=sampler.framer.finder.sees_face)
            for key, sampler in self._samplers.items()
            for each in (sampler.add(shot) if shot else sampler.finish())
        ]
