"""The contents of `bundle.toml`: tracks, with their feeds, models, fusion rule and localizer."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Final, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from cabinscope_core.errors import InputError
from cabinscope_core.model_specs import ModelSpec
from cabinscope_core.sections import Label, Name, Section
from cabinscope_core.views import WHOLE, Crop, View, check_names
from cabinscope_core.windows import Source

FORMAT: Final = 3
"""Each format adds settings that are off where they are not named, so an older manifest reads as it is."""
BACKGROUND_LABELS = ("normal", "driving")
"""What the background is taken to be called, where nothing says."""
BRANCHES = ("da", "nda")
"""Driving activities and non-driving activities."""


class Feed(Section):
    """What one model sees: `frames` square pictures, `step_s` apart, around the middle of each window."""

    view: Name | None = None
    """None means each view of the trip."""
    size: int = Field(ge=8, le=1024)
    frames: int = Field(default=1, ge=1, le=64)
    step_s: float = Field(default=1.0, ge=0.001, le=10)
    crop: Annotated[Crop, AfterValidator(Crop.checked)] = WHOLE
    follow_face: bool = False
    """Whether to crop further, to the driver's face."""
    follow_driver: bool = False
    """Whether to crop further, to the driver's head and hands, and to brighten a dark picture."""
    prefer_key_frames: bool = False
    """Whether a key frame up to half a step earlier may stand in for a large frame, which saves most of decoding."""

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.frames, self.size, self.size, 3

    @property
    def needs_faces(self) -> bool:
        return self.follow_face or self.follow_driver

    @model_validator(mode="after")
    def _follows_one_thing(self) -> Self:
        if self.follow_face and self.follow_driver:
            raise ValueError("choose one of follow_face and follow_driver")
        return self


class Ensemble(Section):
    """A weighted mean of the views, class by class. A weight that is not given is 1."""

    rule: Literal["ensemble"] = "ensemble"
    weights: dict[Name, dict[Label, Annotated[float, Field(gt=0)]]] = Field(default_factory=dict)

    def check(self, models: Mapping[str, tuple[str, ...]]) -> None:
        labels = _shared_labels(models)
        for weights in self.weights.values():
            _require_among(list(weights), labels, "the weighted label")


class AnyView(Section):
    """Each activity counts as much as the view that shows it best, so one clear view is enough."""

    rule: Literal["any_view"] = "any_view"

    def check(self, models: Mapping[str, tuple[str, ...]]) -> None:
        _shared_labels(models)


ViewRule = Ensemble | AnyView
"""The rules that combine views whose models have the same labels."""


class Engagement(Section):
    """The model `engagement` shares the probability between the models `da` and `nda`."""

    rule: Literal["engagement"] = "engagement"
    skip_below: float = Field(default=0.0, ge=0, le=0.5)
    """A branch that gets less than this share is not run."""

    def check(self, models: Mapping[str, tuple[str, ...]]) -> None:
        if models.keys() != {"engagement", *BRANCHES} or models["engagement"] != BRANCHES:
            raise ValueError("this rule needs the models da, nda and engagement, the last with the labels da and nda")


class Viterbi(Section):
    """The likeliest sequence of labels when each activity costs something to start.

    The defaults suit a model whose clips are longer than its hop, so that neighbours share frames and mistakes.
    """

    method: Literal["viterbi"] = "viterbi"
    start_cost: float = Field(default=5.0, ge=0)
    """In units of log-probability times seconds."""
    start_costs: dict[Label, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """For labels that have a cost of their own."""
    floor: float = Field(default=0.15, gt=0, le=1)
    """Added to each activity's probability, so that a few windows that miss it do not end it."""
    skip_run_up: bool = True
    """Whether to leave out opening windows that are much weaker than the next: they only saw the activity coming."""
    look_ahead_s: float = Field(default=10.0, ge=1, le=60)
    min_confidence: float = Field(default=0.0, ge=0, le=1)


class Merging(Section):
    """The multi-view paper's Conditional Merging."""

    method: Literal["merging"] = "merging"
    max_gap_s: float = Field(default=4.0, ge=0, le=14)
    min_evidence_s: float = Field(default=1.2, ge=0)
    """A run whose length times its mean probability is less than this is noise."""
    min_confidence: float = Field(default=0.4, ge=0, le=1)


class Ranker(Section):
    """The segment ranker that `fit` learnt, which is a file of the bundle."""

    method: Literal["ranker"] = "ranker"
    min_confidence: float = Field(default=0.0, ge=0)


Method = Viterbi | Merging | Ranker


class Labelling(NamedTuple):
    """What a track's distributions are over, and how often they come."""

    labels: tuple[str, ...]
    background: tuple[str, ...]
    hop_s: float

    @property
    def is_background(self) -> list[bool]:
        return [label in self.background for label in self.labels]


class Track(Section):
    """A label set with its models, its fusion rule and its localizer."""

    background: tuple[Label, ...] = Field(min_length=1)
    hop_s: float = Field(default=1.0, ge=0.1, le=10)
    trained_on: tuple[str, ...] = ()
    """The drivers whose video the models saw, so that they are never evaluated on them."""
    feeds: dict[Name, Feed]
    models: dict[Name, ModelSpec] = Field(min_length=1)
    fusion: ViewRule | Engagement = Field(default=Ensemble(), discriminator="rule")
    localizer: Method = Field(default=Viterbi(), discriminator="method")

    @property
    def labels(self) -> tuple[str, ...]:
        if isinstance(self.fusion, Engagement):
            return self.models["da"].labels + self.models["nda"].labels
        return next(iter(self.models.values())).labels

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.labels, self.background, self.hop_s)

    def can_score(self, feeds: Collection[str]) -> bool:
        """Whether these feeds alone give a distribution."""
        check = all if isinstance(self.fusion, Engagement) else any
        return check(model.feed in feeds for model in self.models.values())

    @field_validator("fusion", "localizer", mode="before")
    @classmethod
    def _usual_kind_by_default(cls, table: object, field: ValidationInfo) -> object:
        usual = {"rule": "ensemble"} if field.field_name == "fusion" else {"method": "viterbi"}
        return usual | table if isinstance(table, dict) else table

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        for name, model in self.models.items():
            _require_among([model.feed], list(self.feeds), f"the feed of model {name}")
        self.fusion.check({name: model.labels for name, model in self.models.items()})
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("a label appears twice")
        if isinstance(self.localizer, Viterbi):
            _require_among(list(self.localizer.start_costs), self.labels, "the label with a start cost")
        _require_among(self.background, self.labels, "the background label")
        return self


class Manifest(Section):
    format: Literal[1, 2, 3]
    name: str
    licence: str
    simulated: bool = False
    """Whether the models know only the simulator's drawings."""
    tracks: dict[Name, Track] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _not_from_the_future(cls, table: object) -> object:
        if isinstance(table, dict) and isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise ValueError(f"format {table['format']} needs a newer Cabinscope")
        return table

    @property
    def needs_faces(self) -> bool:
        return any(feed.needs_faces for track in self.tracks.values() for feed in track.feeds.values())

    def read_among(self, views: Sequence[View]) -> list[View]:
        """A data set can have views that this bundle has no use for."""
        wanted = {feed.view for track in self.tracks.values() for feed in track.feeds.values()}
        return [each for each in views if wanted & {None, each.name} or len(wanted) == len(views) == 1]

    def sources(self, views: Sequence[str]) -> dict[str, list[Source]]:
        """For each track, the feeds that these views give. Refuses a view that nothing would look at."""
        check_names(views)
        wanted = {feed.view for track in self.tracks.values() for feed in track.feeds.values()}
        any_name = len(wanted) == 1 and len(views) == 1
        if not any_name and None not in wanted and (unknown := set(views) - wanted):
            raise InputError(
                f"unknown view {min(unknown)}: the bundle {self.name} has the views "
                f"{', '.join(sorted(map(str, wanted)))}; name each video, as in VIEW=FILE"
            )
        return {
            track_name: [
                Source(feed_name, view)
                for feed_name, feed in track.feeds.items()
                for view in sorted(views)
                if any_name or feed.view in (None, view)
            ]
            for track_name, track in self.tracks.items()
        }


def _shared_labels(models: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    labels, *others = set(models.values())
    if others:
        raise ValueError("the models of an ensemble need the same labels, in the same order")
    return labels


def _require_among(names: Sequence[str], known: Sequence[str], role: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{role}, {name}, is not one of {', '.join(known)}")
