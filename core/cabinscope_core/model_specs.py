"""How `bundle.toml` describes each kind of model. With the weights, that is all that it takes to rebuild one."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, field_validator, model_validator

from cabinscope_core.sections import Label, Name, Section

Sentences = Annotated[tuple[Annotated[str, StringConstraints(min_length=1)], ...], Field(min_length=1)]
ConvArchitecture = Literal["ds3d", "r3d", "r2plus1d", "p3d"]


class _Model(Section):
    feed: Name
    int8: bool = False
    """Whether a CPU runs it in INT8. A network that was trained as a whole then has a second, calibrated file."""


class Encoder(Section):
    """A frozen SigLIP encoder, named by its Hugging Face id and revision."""

    encoder: str
    revision: str = "main"
    grid: int = Field(default=0, ge=0, le=7)
    """Cells along each side of the picture that get an embedding of their own."""


class PromptEncoder(Encoder):
    """An encoder whose embeddings are compared with prompts."""

    grid: Literal[0] = 0
    size: int | None = Field(default=None, ge=16, le=1024)
    """The side, in pixels, to which the feed's pictures are scaled for it."""
    thresholds: dict[Label, float] = Field(default_factory=dict)
    """What each label must reach on top of the margin, in logits."""


class Checker(PromptEncoder):
    """A larger encoder that gives a second opinion, with the same prompts, where the first suspects an activity."""

    sure_above: PositiveFloat | None = None
    """An activity whose logit leads every other label's by this much is not checked."""
    weight: float = Field(default=0.5, gt=0, le=1)
    """The checker's share in the mean of the two encoders' logits."""


class Presence(Section):
    """Whole sentences that tell a picture with a person in it from one without."""

    somebody: Sentences
    nobody: Sentences
    threshold: float = 0.0
    """In logits: by how much `nobody` must lead for a picture to count as having no driver."""
    threshold_with_face: float = 0.0
    """The same, for a picture in which the face detector has found the driver."""


class PromptModel(_Model, PromptEncoder):
    """Compares each picture with the prompts of each label."""

    architecture: Literal["prompts"]
    templates: Sentences
    prompts: dict[Label, Sentences] = Field(min_length=2)
    sharpness: PositiveFloat
    """Turns cosine similarity into logits."""
    margin: float = 0.0
    """The head start of background labels, in logits."""
    look_alikes: dict[Name, Sentences] = Field(default_factory=dict)
    """More groups of prompts for the background, which scores as its best group does."""
    presence: Presence | None = None
    checker: Checker | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.prompts)

    @property
    def encoders(self) -> list[PromptEncoder]:
        return [self, self.checker] if self.checker else [self]

    @field_validator("templates")
    @classmethod
    def _have_a_slot(cls, templates: tuple[str, ...]) -> tuple[str, ...]:
        if not all("{}" in template for template in templates):
            raise ValueError("each template needs {} where the prompt goes")
        return templates

    @model_validator(mode="after")
    def _thresholds_are_for_labels(self) -> Self:
        if unknown := {label for encoder in self.encoders for label in encoder.thresholds} - self.prompts.keys():
            raise ValueError(f"{min(unknown)} has a threshold but no prompts")
        return self


class ProbeModel(_Model, Encoder):
    """A linear head, learnt from labels."""

    architecture: Literal["probe"]
    labels: tuple[Label, ...] = Field(min_length=1)


class _Network(_Model):
    """Trained as a whole. It normalises its input, on a scale of 0 to 1, by `mean` and `std`."""

    labels: tuple[Label, ...] = Field(min_length=1)
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.229, 0.224, 0.225)


class ConvModel(_Network):
    architecture: ConvArchitecture
    width: int = Field(default=64, ge=2, le=512)
    """Channels in the first stage."""


class VideoMaeShape(Section):
    """The fields of transformers' `VideoMAEConfig` that shape the encoder. The defaults are VideoMAE-B's."""

    hidden_size: PositiveInt = 768
    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 12
    intermediate_size: PositiveInt = 3072
    patch_size: PositiveInt = 16
    tubelet_size: PositiveInt = 2
    hidden_act: str = "gelu"
    layer_norm_eps: PositiveFloat = 1e-12
    qv_bias: bool = True


class VideoMaeModel(_Network):
    architecture: Literal["videomae"]
    shape: VideoMaeShape = VideoMaeShape()
    drop_below: float = Field(default=0.0, ge=0, le=1)
    """A tubelet whose normalised pixels change by less than this, on average, joins the token of the one before."""


NetworkModel = ConvModel | VideoMaeModel
ModelSpec = Annotated[PromptModel | ProbeModel | NetworkModel, Field(discriminator="architecture")]
