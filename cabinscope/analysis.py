"""One trip through every stage in one process, with the same logic as the cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

from cabinscope.videos import Videos, as_views
from cabinscope_core.bundle import Bundle
from cabinscope_core.results import Result
from cabinscope_core.settings import Device, Settings
from cabinscope_core.windows import Clip, Fused, TripEnd
from cabinscope_fusion.rules import fuse
from cabinscope_inference.loading import choose_device
from cabinscope_inference.scoring import BATCH, InProcessScorer, Scorer, score_clips
from cabinscope_ingest.cutting import cut, inspect
from cabinscope_localization.localizer import Finding, Localizer, result_of


def analyze(
    videos: Videos,
    *,
    bundle: str | Path | None = None,
    device: Device | None = None,
    on_progress: Callable[[float, float], None] | None = None,
) -> Result:
    """Find what the driver did in one trip.

    `bundle` and `device` default to their settings: the starter, on a GPU if there is one. `on_progress` gets
    the seconds of video that are done and about how many there are. A bad file raises `InputError`.
    """
    settings = Settings.from_environment(device=device)
    views, opened = as_views(videos), Bundle.open(bundle or settings.bundle)
    expected_s = inspect(views, opened.manifest)
    scorer = InProcessScorer(opened, choose_device(settings.device), settings.cache)
    localizers = {name: Localizer(name, track, opened.id) for name, track in opened.tracks.items()}
    findings: list[Finding] = []
    with closing(cut(views, opened.manifest)) as clips:
        for item in fused_windows(clips, opened, scorer):
            if isinstance(item, TripEnd):
                duration_s = item.duration_s
                continue
            findings += localizers[item.track].push(item)
            if on_progress:
                on_progress(localizers[item.track].processed_s, expected_s)
    for localizer in localizers.values():
        findings += localizer.finish(duration_s)
    return result_of(findings, duration_s)


def fused_windows(items: Iterable[Clip | TripEnd], bundle: Bundle, scorer: Scorer) -> Iterator[Fused | TripEnd]:
    """Score and fuse each clip. One batch is scored while the next is decoded."""

    def process(batch: list[Clip | TripEnd]) -> list[Fused | TripEnd]:
        scored = score_clips([(bundle, item) for item in batch if isinstance(item, Clip)], scorer)
        ends = [item for item in batch if isinstance(item, TripEnd)]
        return [*(fuse(scores, bundle.tracks[scores.track]) for scores in scored), *ends]

    remaining = iter(items)
    with ThreadPoolExecutor(1) as pool:
        batch = list(islice(remaining, BATCH))
        while batch:
            scoring = pool.submit(process, batch)
            batch = list(islice(remaining, BATCH))
            yield from scoring.result()
