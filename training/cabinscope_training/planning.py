"""Turns a user's options and data into the track that is to be trained, before any weights exist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cabinscope_core.bundle import STARTER, Bundle
from cabinscope_core.errors import InputError
from cabinscope_core.manifest import BRANCHES, Engagement, Ensemble, Feed, Track, Viterbi
from cabinscope_core.model_specs import VideoMaeShape
from cabinscope_core.tables import snake_case
from cabinscope_core.views import WHOLE, View
from cabinscope_ingest.video import open_video
from cabinscope_training import recipes
from cabinscope_training.checkpoints import Checkpoint
from cabinscope_training.datasets import Dataset
from cabinscope_training.options import Architecture, Options, Region
from cabinscope_training.presets import DRIVING_ACTIVITIES, PAPER_VIEW_WEIGHTS
from cabinscope_training.shortcuts import DROP_BELOW

PAPER_FPS, PAPER_FRAMES = 30, 16
_LARGE_WIDTH = 384
"""A checkpoint this wide is a published one, and is fine-tuned gently."""
_FOR_SHORT_CLIPS = Viterbi(start_cost=4, floor=0.02, skip_run_up=False)
"""Clips that share no frames are independent evidence, and see nothing of the next second."""


class Lesson(NamedTuple):
    """One model's share of the data: its view, and the index that it gives each label that it learns from."""

    view: str
    targets: Mapping[str, int]


@dataclass(frozen=True)
class Plan:
    name: str
    track: Track
    lessons: dict[str, Lesson]
    recipe: recipes.Recipe


def plan(dataset: Dataset, options: Options, start: Checkpoint | None) -> Plan:
    if len(dataset.labels) < 2:
        raise InputError("the labels name no activity to learn")
    videos = [view for recording in dataset.recordings for view in recording.views]
    views = sorted({view.name for view in videos})
    feed, spec = sampling(options, videos, start), _spec(options, start)
    if options.face or options.hands or options.da:
        name, (feeds, labels, lessons) = "engagement", _engagement(dataset.labels, options, views, feed)
        fusion: Ensemble | Engagement = Engagement()
    else:
        name, fusion = "distraction", _ensemble(options, views, dataset.labels)
        feeds = {view: feed.model_copy(update={"view": view}) for view in views}
        labels = dict.fromkeys(views, dataset.labels)
        lessons = {view: Lesson(view, _indices(dataset.labels)) for view in views}
    feed_of = {"engagement": "face", "da": "hands", "nda": "hands"} if isinstance(fusion, Engagement) else {}
    track = Track.model_validate(
        {
            "background": [dataset.background],
            "trained_on": dataset.drivers,
            "feeds": {
                key: each.model_copy(update={"view": None}) if len(views) == 1 else each for key, each in feeds.items()
            },
            "models": {model: spec | {"feed": feed_of.get(model, model), "labels": labels[model]} for model in lessons},
            "fusion": fusion,
            "localizer": Viterbi() if feed.frames * feed.step_s > 1 else _FOR_SHORT_CLIPS,
        }
    )
    return Plan(options.track or name, track, lessons, recipe(options, start))


def paper_size(model: Architecture) -> int:
    return {Architecture.PROBE: 224, Architecture.VIDEOMAE: 224, Architecture.P3D: 160}.get(model, 112)


def sampling(options: Options, videos: Sequence[View], start: Checkpoint | None = None) -> Feed:
    """The paper's sampling. On slower video it spans the same time with fewer frames, so that none repeats."""
    size = options.size or paper_size(options.model)
    if options.model is Architecture.PROBE:
        return Feed(size=size, frames=options.frames or 1, step_s=options.step_s or 1)
    paper_step_s = (4 if options.model is Architecture.VIDEOMAE else 1) / PAPER_FPS
    frame_s = 1 / min(map(_fps, videos))
    step_s = options.step_s or (frame_s if frame_s > 1.05 * paper_step_s else paper_step_s)
    frames = min(max(2, 2 * round(PAPER_FRAMES * paper_step_s / step_s / 2)), PAPER_FRAMES)
    if start and isinstance(start.config.image_size, int):
        size, frames = options.size or start.config.image_size, start.config.num_frames
    return Feed(size=size, frames=options.frames or frames, step_s=step_s)


def videomae_shape(options: Options, start: Checkpoint | None = None) -> VideoMaeShape:
    """The checkpoint's, or else a small one: with nothing to start from, VideoMAE-B only memorises."""
    if start and (options.width or options.depth):
        raise InputError("--width and --depth come from the checkpoint when --from is given")
    width = options.width or 192
    shape = (
        start.shape
        if start
        else VideoMaeShape(
            hidden_size=width,
            num_hidden_layers=options.depth or 4,
            num_attention_heads=max(1, width // 64),
            intermediate_size=4 * width,
            patch_size=16 if (options.size or 224) >= 128 else 8,
        )
    )
    if shape.hidden_size % (2 * shape.num_attention_heads):
        raise InputError(f"--width {width}: VideoMAE needs an even width below 128, or a multiple of 64")
    if (options.size or 0) % shape.patch_size or (options.frames or 0) % shape.tubelet_size:
        raise InputError(
            f"VideoMAE needs a multiple of {shape.patch_size} as --size, and of {shape.tubelet_size} as --frames"
        )
    return shape


def recipe(options: Options, start: Checkpoint | None = None) -> recipes.Recipe:
    if options.model is not Architecture.VIDEOMAE:
        base = recipes.DS3D_PAPER if options.recipe == "paper" else recipes.CONVOLUTIONAL
    elif options.recipe == "paper":
        base = recipes.VIDEOMAE_PAPER
    else:
        base = recipes.FINE_TUNING if start and start.shape.hidden_size >= _LARGE_WIDTH else recipes.TRANSFORMER
    base = replace(base, jitter=base.jitter * options.variation, splice=base.splice * options.variation)
    return replace(base, **options.model_dump(include={"epochs", "batch", "learning_rate"}, exclude_none=True))


def _spec(options: Options, start: Checkpoint | None) -> dict[str, Any]:
    spec: dict[str, Any] = {"architecture": options.model.value}
    if options.model is Architecture.VIDEOMAE:
        spec |= {"shape": videomae_shape(options, start), "drop_below": DROP_BELOW * options.shortcuts}
        return spec | (start.normalisation if start else {})
    if options.depth or (options.model is Architecture.PROBE and (options.width or options.epochs)):
        raise InputError(f"{'--depth' if options.depth else '--width or --epochs'} means nothing to {options.model}")
    if options.model is Architecture.PROBE:
        (starter,) = Bundle.open(STARTER).tracks[STARTER].models.values()
        return spec | starter.model_dump(include={"encoder", "revision"}) | {"grid": 3}
    return spec | {"width": options.width or 64}


def _engagement(
    labels: Sequence[str], options: Options, views: Sequence[str], feed: Feed
) -> tuple[dict[str, Feed], dict[str, tuple[str, ...]], dict[str, Lesson]]:
    if not (options.face and options.hands):
        raise InputError("the engagement track needs both --face and --hands")
    named = [snake_case(label) for label in options.da]
    if unknown := set(named) - set(labels):
        raise InputError(f"--da {min(unknown)}: the labels are {', '.join(labels)}")
    da = tuple(label for label in labels if label in (labels[0], *(named or DRIVING_ACTIVITIES)))
    if not (nda := tuple(label for label in labels if label not in da)):
        raise InputError("--da leaves no label as a non-driving activity")

    def region(given: Region, is_face: bool) -> Feed:
        if given.view not in views:
            raise InputError(f"unknown view {given.view}: the videos have the views {', '.join(views)}")
        follow = is_face and given.crop is None
        return feed.model_copy(update={"view": given.view, "crop": given.crop or WHOLE, "follow_face": follow})

    lessons = {
        "engagement": Lesson(options.face.view, {label: int(label in nda) for label in labels}),
        "da": Lesson(options.hands.view, _indices(da)),
        "nda": Lesson(options.hands.view, _indices(nda)),
    }
    feeds = {"face": region(options.face, True), "hands": region(options.hands, False)}
    return feeds, {"engagement": BRANCHES, "da": da, "nda": nda}, lessons


def _ensemble(options: Options, views: Sequence[str], labels: Sequence[str]) -> Ensemble:
    if options.view_weights == "equal":
        return Ensemble()
    weights = {
        view: {label: weight for label, weight in PAPER_VIEW_WEIGHTS.get(view, {}).items() if label in labels}
        for view in views
    }
    if not any(weights.values()):
        raise InputError("--view-weights paper needs the views dash, rear or right, and AI City's labels")
    return Ensemble(weights=weights)


def _indices(labels: Sequence[str]) -> dict[str, int]:
    return {label: index for index, label in enumerate(labels)}


def _fps(view: View) -> float:
    with open_video(view.path) as video:
        return float(video.stream.guessed_rate or PAPER_FPS)
