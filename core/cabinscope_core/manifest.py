"""The contents of `bundle.toml`: tracks, with their feeds, models, fusion rule and localizer."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from cabinscope_core.errors import InputError
from cabinscope_core.views import NAME_PATTERN, WHOLE, Crop, check_names
from cabinscope_core.windows import Source

FORMAT = 1

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=100, strip_whitespace=True)]
Sentences = Annotated[tuple[Annotated[str, StringConstraints(min_length=1)], ...], Field(min_length=1)]


class Section(BaseModel):
    """A table of a settings file. It is immutable, and rejects unknown keys by name."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Feed(Section):
    """What one model sees: `frames` square pictures, `step_s` apart, around the middle of each window."""

    view: Name | None = None
    """None means each view of the trip."""
    size: int = Field(ge=8, le=1024)
    frames: int = Field(default=1, ge=1, le=64)
    step_s: float = Field(default=1.0, ge=0.001, le=10)
    crop: Annotated[Crop, AfterValidator(Crop.checked)] = WHOLE


class PromptModel(Section):
    """An image-text encoder that compares each picture with the prompts of each label."""

    architecture: Literal["prompts"]
    feed: Name
    encoder: str
    revision: str = "main"
    templates: Sentences
    prompts: dict[Label, Sentences] = Field(min_length=2)
    sharpness: float = Field(gt=0)
    """Turns cosine similarity into logits."""
    margin: float = 0.0
    """The head start of background labels, in logits."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.prompts)

    @field_validator("templates")
    @classmethod
    def _have_a_slot(cls, templates: tuple[str, ...]) -> tuple[str, ...]:
        if not all("{}" in template for template in templates):
            raise ValueError("each template needs {} where the prompt goes")
        return templates


ModelSpec = PromptModel


class Ensemble(Section):
    """A weighted mean of the views, class by class. A weight that is not given is 1."""

    rule: Literal["ensemble"] = "ensemble"
    weights: dict[Name, dict[Label, Annotated[float, Field(gt=0)]]] = {}


class Viterbi(Section):
    """The likeliest sequence of labels when each change of label has a cost."""

    method: Literal["viterbi"] = "viterbi"
    switch_cost: float = Field(default=2.0, ge=0)
    """In units of log-probability times seconds."""
    look_ahead_s: float = Field(default=10.0, ge=1, le=60)


class Track(Section):
    """A label set with its models, its fusion rule and its localizer."""

    background: tuple[Label, ...] = Field(min_length=1)
    hop_s: float = Field(default=1.0, ge=0.1, le=10)
    feeds: dict[Name, Feed]
    models: dict[Name, ModelSpec] = Field(min_length=1)
    fusion: Ensemble = Ensemble()
    localizer: Viterbi = Viterbi()

    @property
    def labels(self) -> tuple[str, ...]:
        return next(iter(self.models.values())).labels

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        for name, model in self.models.items():
            _require_among([model.feed], list(self.feeds), f"the feed of model {name}")
            if model.labels != self.labels:
                raise ValueError("the models of an ensemble need the same labels, in the same order")
        _require_among(self.background, self.labels, "the background label")
        for weights in self.fusion.weights.values():
            _require_among(list(weights), self.labels, "the weighted label")
        return self


class Manifest(Section):
    format: Literal[1]
    name: str
    licence: str
    tracks: dict[Name, Track] = Field(min_length=1)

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


def _require_among(names: Sequence[str], known: Sequence[str], role: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{role}, {name}, is not one of {', '.join(known)}")
