"""`cabinscope analyze`: files, a folder of trips, or live cameras, in this process."""

import json
import signal
import threading
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress, videos
from cabinscope.cli.trips import each_trip, speeds_for
from cabinscope_core.cameras import Camera
from cabinscope_core.errors import InputError
from cabinscope_core.results import Result, Unobserved
from cabinscope_core.views import View

if TYPE_CHECKING:
    from cabinscope.analysis import Analyzer
    from cabinscope_core.bundle import Bundle
    from cabinscope_core.windows import Fused
    from cabinscope_localization.localizer import Finding


def analyze(
    sources: videos.VideoArguments,
    bundle: given.BundleOption = None,
    as_json: given.JsonOption = False,
    as_csv: given.CsvOption = False,
    speed: given.SpeedOption = None,
    save_scores: Annotated[
        Path | None, typer.Option(metavar="FILE.npz|FOLDER", help="Keep the scores, for `localize` and `fit`.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", callback=given.picture_path, help="Draw the time line.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(min=1, max=86_400, metavar="SECONDS", help="When to leave a live stream.")
    ] = None,
    crop: videos.CropOption = None,
    rotate: videos.RotateOption = None,
    mirror: videos.MirrorOption = None,
    offset: videos.OffsetOption = None,
    stream: videos.StreamOption = None,
    driver_side: videos.SideOption = None,
    password_env: videos.PasswordOption = None,
) -> None:
    """Find the driver's activities, in this process. Given rtsp:// URLs, it prints them as they happen."""
    from cabinscope.analysis import Analyzer

    style, placing = output.style_of(as_json, as_csv), videos.Placing(crop, rotate, mirror, offset, stream, driver_side)
    analyzer, named = Analyzer(bundle), videos.named(sources)
    if analyzer.bundle.manifest.simulated:
        output.notes.print(
            "This bundle knows only simulated video; its results on real video mean nothing.", soft_wrap=True
        )
    if videos.are_urls(named):
        if speed or save_scores or plot:
            raise InputError("--speed, --save-scores and --plot are for files")
        output.print_result(_follow(analyzer, placing.cameras(named, password_env), duration, style), style)
        return
    if duration:
        raise InputError("--duration is for live streams")

    def one(name: str | None, views: Sequence[View]) -> Result:
        windows: list[Fused] = []
        with progress.bar(f"Analysing {name or ''}") as advance:
            result = analyzer.analyze(
                views, advance, windows.append if save_scores or plot else None, speeds_for(name, speed)
            )
        recording = name.rstrip("/") if name else views[0].path.stem.removesuffix(f".{views[0].name}")
        _keep(analyzer.bundle, windows, result, _for(save_scores, name, recording), _for(plot, name, recording))
        return result

    each_trip(named, placing, one, style, bool(speed))


def _follow(analyzer: "Analyzer", cameras: Sequence[Camera], duration_s: float | None, style: output.Style) -> Result:
    """Until Ctrl-C or SIGTERM. A table or JSON gets a line for each finding; CSV waits for the result."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())

    def show(finding: "Finding", started_at: datetime) -> None:
        kind, span = ("unobserved", finding) if isinstance(finding, Unobserved) else (finding.kind, finding.segment)
        start, end = (started_at + timedelta(seconds=each) for each in (span.start_s, span.end_s))
        if style == "json":
            print(
                json.dumps(
                    {"kind": kind, **asdict(span), "start_time": start.isoformat(), "end_time": end.isoformat()}
                ),
                flush=True,
            )
        elif style == "table":
            what = span.reason if isinstance(span, Unobserved) else span.label
            print(f"{kind:<10}  {what}  {start.astimezone():%H:%M:%S} - {end.astimezone():%H:%M:%S}", flush=True)

    def note(view: str, problem: str) -> None:
        output.notes.print(f"camera {view}: {problem or 'receiving; Ctrl-C stops'}")

    return analyzer.follow(cameras, stopping, duration_s, show, note)


def _for(path: Path | None, trip: str | None, recording: str) -> Path | None:
    """A folder of scores gets RECORDING.npz. For each trip of a folder, FILE.png becomes FILE-RECORDING.png."""
    if path and path.suffix.lower() not in (".npz", *given.PICTURE_SUFFIXES):
        return path / f"{recording}.npz"
    return path.with_stem(f"{path.stem}-{recording}") if path and trip else path


def _keep(bundle: "Bundle", windows: "Sequence[Fused]", result: Result, scores: Path | None, plot: Path | None) -> None:
    """With several tracks, each gets its own files, as NAME.TRACK.SUFFIX."""
    for name, track in bundle.tracks.items():
        own, infix = [window for window in windows if window.track == name], f".{name}" * (len(bundle.tracks) > 1)
        if scores:
            from cabinscope_core.score_files import ScoreFile

            scores.parent.mkdir(parents=True, exist_ok=True)
            ScoreFile.of(track, own, result.of_track(name)).save(scores.with_stem(scores.stem + infix))
        if plot:
            from cabinscope_training.plots import timeline

            timeline(track.labelling, own, result.of_track(name), None, plot.with_stem(plot.stem + infix))
