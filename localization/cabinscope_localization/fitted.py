"""What `fit` learns, and its file: safetensors, with the description as JSON in its metadata."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from cabinscope_core.errors import InputError, invalid
from cabinscope_core.manifest import Labelling, ViewRule
from cabinscope_core.sections import Section
from cabinscope_core.windows import Floats

_KEY = "cabinscope.fitted"


class OperatingPoint(NamedTuple):
    """What keeping the segments of at least this confidence gave, on drivers that the ranker had not seen."""

    min_confidence: float
    false_per_hour: float
    recall: float


class Description(Section):
    format: Literal[1, 2] = 2
    labelling: Labelling
    views: tuple[str, ...]
    drivers: tuple[str, ...]
    fusion: ViewRule
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and offset, in logits, from a segment's expected IoU to the probability that it happened."""
    operating_points: tuple[OperatingPoint, ...] = (OperatingPoint(0, 0, 0),)
    """By rising confidence. The first gives the best overlap score."""
    min_confidence: float = 0.0

    def within(self, false_per_hour: float) -> OperatingPoint:
        """The point with the most recall that keeps to a budget of false segments."""
        return next(each for each in self.operating_points if each.false_per_hour <= false_per_hour)


@dataclass(frozen=True)
class Fitted:
    """`layers` are those of several small networks, stacked: weight0 is [networks, inputs, outputs]."""

    description: Description
    layers: dict[str, Floats]

    def expected_iou(self, features: Floats) -> Floats:
        """[N, F] to [N]: the networks' mean estimate of each candidate's IoU with a true segment."""
        x = features[None]
        for depth in range(len(self.layers) // 2):
            x = (np.maximum(x, 0) if depth else x) @ self.layers[f"weight{depth}"] + self.layers[f"bias{depth}"]
        estimate: Floats = (0.5 + 0.5 * np.tanh(x[..., 0] / 2)).mean(axis=0)
        return estimate

    def confidence(self, expected_iou: float) -> float:
        slope, offset = self.description.calibration
        return 0.5 + 0.5 * math.tanh((slope * logit(expected_iou) + offset) / 2)

    def check_fits(self, labelling: Labelling, what: str) -> None:
        if labelling != self.description.labelling:
            ours = self.description.labelling
            raise InputError(f"{what} does not match what was fitted: {', '.join(ours.labels)}, every {ours.hop_s:g} s")

    def save(self, path: Path) -> None:
        save_file(self.layers, _file_at(path), {_KEY: self.description.model_dump_json()})

    @classmethod
    def load(cls, path: Path) -> Self:
        if not (path := _file_at(path)).is_file():
            raise InputError(f"{path}: no such file")
        try:
            with safe_open(path, "numpy") as file:
                layers = {name: file.get_tensor(name) for name in list(file.keys())}
                return cls(Description.model_validate_json(file.metadata()[_KEY]), layers)
        except ValidationError as error:
            raise invalid(f"{path} may need a newer Cabinscope", error) from error
        except (SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a file that `cabinscope fit` wrote") from error


def _file_at(path: Path) -> Path:
    return path / "fitted.safetensors" if path.is_dir() else path


def logit(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))
