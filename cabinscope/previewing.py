"""What each model would see of a camera at one moment, and what is wrong with it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from cabinscope.analysis import Analyzer
from cabinscope_core.cameras import Camera
from cabinscope_core.errors import InputError, UnavailableError
from cabinscope_core.manifest import Feed
from cabinscope_core.model_specs import PromptModel
from cabinscope_core.results import Reason
from cabinscope_core.views import WHOLE, Crop, View
from cabinscope_core.windows import Clip, Pixels, Source
from cabinscope_inference.scoring import score_clips
from cabinscope_ingest import advice
from cabinscope_ingest.cutting import inspect
from cabinscope_ingest.pictures import Converter
from cabinscope_ingest.reading import packets_of, shots
from cabinscope_ingest.receiving import STREAM_ERRORS, problem_of
from cabinscope_ingest.recordings import start_times, view_shots
from cabinscope_ingest.sampling import Sample, Sampler
from cabinscope_ingest.timeline import Shot
from cabinscope_ingest.video import Video, open_stream

USUAL_MOMENT_S = 4.5
"""Late enough to have found the driver, and to have noticed a frozen picture."""
RUN_UP_S = 20
"""How much video before the moment is read, so that the crop has settled."""
CAMERA_TIMEOUT_S = 30
PICTURE_SIZE = 960


@dataclass(frozen=True)
class FeedPreview:
    """`picture` is what the models get, if anything, and `crop` is where that lies in the whole picture."""

    title: str
    crop: Crop
    picture: Pixels | None
    fault: Reason | None


@dataclass(frozen=True)
class ViewPreview:
    name: str
    time_s: float
    picture: Pixels | None
    feeds: list[FeedPreview]
    problems: list[str]
    remarks: list[str]


def preview_files(analyzer: Analyzer, views: Sequence[View], time_s: float | None) -> list[ViewPreview]:
    """With no time, a moment near the start, or the last one of a very short video."""
    inspect(views, analyzer.bundle.manifest)  # A bad file is refused before any download.
    moment_s = USUAL_MOMENT_S if time_s is None else time_s
    from_s, previews = max(0, moment_s - RUN_UP_S), []
    for view, start_s in zip(views, start_times(views, None), strict=True):
        reader = _Reader(analyzer, view, [other.name for other in views], from_s, moment_s)
        reached_s = reader.read(view_shots(view, start_s, None, from_s - RUN_UP_S))
        if time_s is not None and time_s > reached_s:
            raise InputError(f"{time_s:g} s is past the end of the view {view.name}, at {reached_s:.1f} s")
        previews.append(reader.preview())
    return previews


def preview_cameras(analyzer: Analyzer, cameras: Sequence[Camera]) -> list[ViewPreview]:
    previews = []
    for camera in cameras:
        reader = _Reader(analyzer, camera, [other.name for other in cameras], 0, USUAL_MOMENT_S)
        try:
            with open_stream(camera.url) as video:
                reader.read(_live_shots(video))
        except STREAM_ERRORS as error:
            raise UnavailableError(f"camera {camera.name}: {problem_of(error)}") from None
        previews.append(reader.preview())
    return previews


def _live_shots(video: Video) -> Iterator[Shot]:
    """From the first key frame, which is time zero, until the timeout."""
    deadline = time.monotonic() + CAMERA_TIMEOUT_S
    packets = takewhile(lambda _: time.monotonic() < deadline, packets_of(video))
    first_s: float | None = None

    def since_first(clock_s: float | None) -> float:
        nonlocal first_s
        first_s = (clock_s or 0) if first_s is None else first_s
        return max(0, (clock_s or 0) - first_s)

    return shots(video, dropwhile(lambda packet: not packet.is_keyframe, packets), since_first)


@dataclass
class _Feed:
    """One feed of the view, with its newest window that is not after the moment."""

    track: str
    source: Source
    settings: Feed
    sampler: Sampler
    last_window: int
    sample: Sample = Reason.NO_FRAMES
    is_done: bool = False

    def take(self, samples: Iterable[tuple[int, Sample]]) -> None:
        for window, sample in samples:
            if window <= self.last_window:
                self.sample = sample
            self.is_done = window >= self.last_window


class _Reader:
    """Reads one view up to a moment, with the samplers that analysis uses."""

    def __init__(
        self, analyzer: Analyzer, view: View | Camera, all_views: list[str], from_s: float, moment_s: float
    ) -> None:
        self._analyzer, self._view, self._converter = analyzer, view, Converter(view)
        analyzer.detector.prepare_for(analyzer.bundle.manifest)
        self._feeds = []
        for name, sources in analyzer.bundle.manifest.sources(all_views).items():
            track = analyzer.bundle.tracks[name]
            for source in (source for source in sources if source.view == view.name):
                sampler = Sampler(feed := track.feeds[source.name], track.hop_s, view, analyzer.detector, from_s)
                self._feeds.append(_Feed(name, source, feed, sampler, int(moment_s / track.hop_s)))
        # The whole picture is kept at the middle of each second, as the models' is.
        self._next_picture_s, self._last_picture_s = int(from_s) + 0.5, int(moment_s) + 0.5
        self._picture: Pixels | None = None
        self._time_s: float | None = None
        self._width_pixels = 0

    def read(self, found: Iterator[Shot]) -> float:
        """Returns how far it has read."""
        for shot in found:
            if self._time_s is None and self._next_picture_s < 1:  # A video can be shorter than half a second.
                self._keep_picture(shot, 0)
            while self._next_picture_s < shot.end_s and self._next_picture_s <= self._last_picture_s:
                self._keep_picture(shot, self._next_picture_s)
                self._next_picture_s += 1
            for feed in self._feeds:
                if not feed.is_done:
                    feed.take(feed.sampler.add(shot))
            if all(feed.is_done for feed in self._feeds) and shot.end_s > self._last_picture_s + 0.5:
                break
        for feed in self._feeds:
            if not feed.is_done:
                feed.take(feed.sampler.finish())
        return shot.end_s

    def preview(self) -> ViewPreview:
        feeds, problems, remarks = [], [], []
        for feed in self._feeds:
            framer, fault = feed.sampler.framer, self._fault(feed)
            picture = None if isinstance(feed.sample, Reason) else feed.sample[len(feed.sample) // 2]
            models = self._analyzer.bundle.tracks[feed.track].models
            names = ", ".join(name for name, model in models.items() if model.feed == feed.source.name)
            feeds.append(FeedPreview(f"{feed.track}: {names}", framer.crop, picture, fault))
            if fault:
                problems.append(advice.remedy(fault, framer.finder))
            elif feed.settings.follow_driver:
                problems += advice.framing_problems(framer.finder, self._width_pixels * framer.region.width)
            if choice := advice.choice_of_driver(framer.finder):
                remarks.append(choice)
        return ViewPreview(
            self._view.name,
            self._time_s or 0,
            self._picture,
            feeds,
            [*dict.fromkeys(problems)],
            [*dict.fromkeys(remarks)],
        )

    def _keep_picture(self, shot: Shot, time_s: float) -> None:
        self._picture, self._time_s = None, time_s
        if not isinstance(frame := shot.decode(), Reason):
            self._picture = self._converter.in_proportion(frame, shot.pixel_aspect, WHOLE, PICTURE_SIZE)
            self._width_pixels, _ = self._converter.shown_size(frame, shot.pixel_aspect)

    def _fault(self, feed: _Feed) -> Reason | None:
        """The models are loaded only if one of them can tell that nobody is there."""
        if isinstance(feed.sample, Reason):
            return feed.sample
        bundle = self._analyzer.bundle
        if not any(
            isinstance(model, PromptModel) and model.presence for model in bundle.tracks[feed.track].models.values()
        ):
            return None
        with_face = frozenset([feed.source] if feed.sampler.framer.finder.sees_face else [])
        clip = Clip(feed.track, 0, {feed.source: feed.sample}, with_face)
        (scores,) = score_clips([(bundle, clip)], self._analyzer.load())
        return scores.reason if scores.reason is Reason.NO_DRIVER else None
