"""One trip through every stage in one process, with the same logic as the cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path

from cabinscope.videos import Videos, as_views
from cabinscope_core.bundle import Bundle
from cabinscope_core.results import Result
from cabinscope_core.settings import Device, Settings
from cabinscope_core.views import View
from cabinscope_core.windows import Clip, Fused, TripEnd
from cabinscope_fusion.rules import fuse
from cabinscope_inference.loading import choose_device
from cabinscope_inference.scoring import BATCH, InProcessScorer, Scorer, score_clips
from cabinscope_ingest.cutting import cut, inspect
from cabinscope_localization.localizer import Finding, result_of
from cabinscope_localization.methods import localizers_for

OnProgress = Callable[[float, float], None]
"""Gets the seconds of video that are done, and about how many there are."""


def analyze(
    videos: Videos,
    *,
    bundle: str | Path | None = None,
    device: Device | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Find what the driver did in one trip. A bad file raises `InputError`.

    `bundle` and `device` default to their settings: the starter, on a GPU if there is one.
    """
    return Analyzer(bundle, device).analyze(as_views(videos), on_progress)


class Analyzer:
    """Keeps a bundle's models loaded from one trip to the next."""

    def __init__(self, bundle: str | Path | None = None, device: Device | None = None) -> None:
        self._settings = Settings.from_environment(device=device)
        self.bundle = Bundle.open(bundle or self._settings.bundle)

    def analyze(
        self,
        views: Sequence[View],
        on_progress: OnProgress | None = None,
        on_window: Callable[[Fused], None] | None = None,
    ) -> Result:
        expected_s, localizers = inspect(views, self.bundle.manifest), localizers_for(self.bundle)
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
        return result_of(findings, duration_s)

    @cached_property
    def _scorer(self) -> Scorer:
        return InProcessScorer(self.bundle, choose_device(self._settings.device), self._settings.cache)

    def _fused(self, views: Sequence[View]) -> Iterator[Fused | TripEnd]:
        """One batch is scored while the next is decoded."""
        bundle, scorer = self.bundle, self._scorer
        with closing(cut(views, bundle.manifest)) as items, ThreadPoolExecutor(1) as pool:
            batch = list(islice(items, BATCH))
            while batch:
                scoring = pool.submit(score_clips, [(bundle, each) for each in batch if isinstance(each, Clip)], scorer)
                ends, batch = [each for each in batch if isinstance(each, TripEnd)], list(islice(items, BATCH))
                yield from (fuse(scores, bundle.tracks[scores.track]) for scores in scoring.result())
                yield from ends
