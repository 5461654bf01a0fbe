"""One trip through every stage in one process, with the same logic as the cluster."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from cabinscope.videos import Videos, as_views
from cabinscope_core.bundle import Bundle
from cabinscope_core.cameras import Camera
from cabinscope_core.errors import UnavailableError
from cabinscope_core.results import Result
from cabinscope_core.settings import Device, Settings
from cabinscope_core.speed_files import Speeds, as_samples
from cabinscope_core.speeds import check_within, with_speeds
from cabinscope_core.views import MAX_DURATION_S, View
from cabinscope_core.windows import Clip, Fused, TripEnd
from cabinscope_fusion.rules import fuse
from cabinscope_inference.loading import choose_device
from cabinscope_inference.scoring import BATCH, InProcessScorer, score_clips
from cabinscope_ingest.aligning import Aligner
from cabinscope_ingest.cutting import cut, inspect
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_ingest.live import cut_live
from cabinscope_ingest.receiving import Connection
from cabinscope_localization.localizer import Finding, result_of
from cabinscope_localization.methods import localizers_for

OnProgress = Callable[[float, float], None]
"""Gets the seconds of video that are done, and about how many there are."""


def analyze(
    videos: Videos,
    *,
    bundle: str | Path | None = None,
    device: Device | None = None,
    speeds: Speeds = (),
    on_progress: OnProgress | None = None,
) -> Result:
    """Find what the driver did in one trip. A bad file raises `InputError`.

    `bundle` and `device` default to their settings: the starter, on a GPU if there is one.
    """
    return Analyzer(bundle, device).analyze(as_views(videos), on_progress, speeds=speeds)


class Analyzer:
    """Keeps a bundle's models loaded from one trip to the next."""

    def __init__(self, bundle: Bundle | str | Path | None = None, device: Device | None = None) -> None:
        self._settings = Settings.from_environment(device=device)
        self.bundle = bundle if isinstance(bundle, Bundle) else Bundle.open(bundle or self._settings.bundle)
        self._scorer: InProcessScorer | None = None
        self.detector = FaceDetector(self._settings.cache)

    def load(self) -> InProcessScorer:
        """Load the models, which otherwise waits for the first trip that has passed its checks."""
        if self._scorer is None:
            self.detector.prepare_for(self.bundle.manifest)
            self._scorer = InProcessScorer(self.bundle, choose_device(self._settings.device), self._settings.cache)
        return self._scorer

    def analyze(
        self,
        views: Sequence[View],
        on_progress: OnProgress | None = None,
        on_window: Callable[[Fused], None] | None = None,
        speeds: Speeds = (),
    ) -> Result:
        expected_s, localizers = inspect(views, self.bundle.manifest), localizers_for(self.bundle)
        check_within(samples := as_samples(speeds), expected_s)
        findings: list[Finding] = []
        for item in self._fused(views):
            if isinstance(item, TripEnd):
                duration_s = item.duration_s
                continue
            findings += localizers[item.track].push(item)
            if on_window:
                on_window(item)
            if on_progress:
                on_progress(localizers[item.track].processed_s, expected_s)
        for localizer in localizers.values():
            findings += localizer.finish(duration_s)
        return with_speeds(result_of(findings, duration_s, localizers.values()), samples)

    def follow(
        self,
        cameras: Sequence[Camera],
        stopping: threading.Event,
        duration_s: float | None,
        on_finding: Callable[[Finding, datetime], None],
        on_camera: Callable[[str, str], None],
    ) -> Result:
        """Analyse live cameras until `stopping` is set or the time is up. Fails if none can be reached at first.

        `on_finding` also gets the time from which offsets count; `on_camera` gets a view and its problem, if any.
        """
        aligner = Aligner(self.bundle.manifest, [camera.name for camera in cameras])
        scorer, localizers = self.load(), localizers_for(self.bundle)
        scorer.load_every_network()
        started = datetime.now(UTC)
        deadline = started.timestamp() + (duration_s or MAX_DURATION_S)

        def closed_at() -> float | None:
            return min(time.time(), deadline) if stopping.is_set() or time.time() >= deadline else None

        findings: list[Finding] = []
        untried = {camera.name for camera in cameras}
        with closing(cut_live(cameras, aligner, self.detector, started.timestamp(), closed_at)) as items:
            for item in items:
                if isinstance(item, Connection):
                    if item.problem and untried == {item.view}:
                        raise UnavailableError(f"camera {item.view}: {item.problem}")
                    untried = untried - {item.view} if item.problem else set()
                    on_camera(*item)
                    continue
                if isinstance(item, TripEnd):
                    found = [each for localizer in localizers.values() for each in localizer.finish(item.duration_s)]
                    duration_s = item.duration_s
                else:
                    (scores,) = score_clips([(self.bundle, item)], scorer)
                    found = localizers[item.track].push(fuse(scores, self.bundle.tracks[item.track]))
                for finding in found:
                    on_finding(finding, started)
                findings += found
        return result_of(findings, duration_s or 0, localizers.values())

    def _fused(self, views: Sequence[View]) -> Iterator[Fused | TripEnd]:
        """One batch is scored while the next is decoded."""
        bundle, scorer = self.bundle, self.load()
        with closing(cut(views, bundle.manifest, self.detector)) as items, ThreadPoolExecutor(1) as pool:
            batch = list(islice(items, BATCH))
            while batch:
                scoring = pool.submit(score_clips, [(bundle, each) for each in batch if isinstance(each, Clip)], scorer)
                ends, batch = [each for each in batch if isinstance(each, TripEnd)], list(islice(items, BATCH))
                yield from (fuse(scores, bundle.tracks[scores.track]) for scores in scoring.result())
                yield from ends
