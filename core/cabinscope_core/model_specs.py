"""How `bundle.toml` describes each kind of model. With the weights, that is all that it takes to rebuild one."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, field_validator

from cabinscope_core.sections import Label, Name, Section

Sentences = Annotated[tuple[Annotated[str, StringConstraints(min_length=1)], ...], Field(min_length=1)]
ConvArchitecture = Literal["ds3d", "r3d", "r2plus1d", "p3d"]


class _Model(Section):
    feed: Name
    int8: bool = False
    """Whether a CPU runs it in INT8. A network that was trained as a whole then has a second, calibrated file."""


class _OnEncoder(_Model):
    """A linear head on a frozen SigLIP encoder, which is named by its Hugging Face id and revision."""

    encoder: str
    revision: str = "main"
    grid: int = Field(default=0, ge=0, le=7)
    """Cells along each side of the picture that get an embedding of their own."""


class PromptModel(_OnEncoder):
    """Compares each picture with the prompts of each label."""

    architecture: Literal["prompts"]
    grid: Literal[0] = 0
    templates: Sentences
    prompts: dict[Label, Sentences] = Field(min_length=2)
    sharpness: PositiveFloat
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


class ProbeModel(_OnEncoder):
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
