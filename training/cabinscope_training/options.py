"""What a user can choose about a training run. None leaves the choice to the model and the data."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, PositiveFloat

from cabinscope_core.sections import Name, Section
from cabinscope_core.views import Crop


class Architecture(StrEnum):
    PROBE = "probe"
    DS3D = "ds3d"
    R3D = "r3d"
    R2PLUS1D = "r2plus1d"
    P3D = "p3d"
    VIDEOMAE = "videomae"


class Region(Section):
    """A view, and the part of it that a feed shows."""

    view: Name
    crop: Crop | None = None


class Options(Section):
    model: Architecture
    track: Name | None = None

    size: int | None = Field(default=None, ge=16, le=1024)
    frames: int | None = Field(default=None, ge=1, le=64)
    step_s: float | None = Field(default=None, ge=0.016, le=10)
    width: int | None = Field(default=None, ge=2, le=2048)
    depth: int | None = Field(default=None, ge=1, le=48)
    start_from: str | None = None
    shortcuts: bool = True

    face: Region | None = None
    hands: Region | None = None
    da: tuple[str, ...] = ()
    view_weights: Literal["equal", "paper"] = "equal"

    recipe: Literal["default", "paper"] = "default"
    epochs: PositiveFloat | None = None
    batch: int | None = Field(default=None, ge=2)
    learning_rate: PositiveFloat | None = None
    variation: float = Field(default=1, ge=0, le=2)
    seed: int = Field(default=0, ge=0)
