"""How a network is optimised: Cabinscope's default, and each paper's."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Recipe:
    """An epoch is one clip for each second of labelled video."""

    optimiser: Literal["muon", "adam", "adamw"] = "muon"
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    schedule: Literal["linear", "cosine", "steps"] = "linear"
    epochs: float = 30
    batch: int = 32
    jitter: float = 1.0
    splice: float = 0.5
    label_smoothing: float = 0.1
    coarse: float = 0.0
    """The share of the steps, at the start, that see the picture at three quarters of its size."""

    def rate_at(self, step: int, steps: int) -> float:
        done = step / steps
        if self.schedule == "steps":
            return self.learning_rate * math.pow(0.1, done * self.epochs // 10)
        decay = 1 - done if self.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2
        return self.learning_rate * min((step + 1) / (0.05 * steps), decay)


CONVOLUTIONAL = Recipe(coarse=0.6)
TRANSFORMER = Recipe()
FINE_TUNING = Recipe("adamw", 1e-4, 0.05, "cosine", epochs=10, batch=16, jitter=0.7, splice=0)
"""For a large published checkpoint, which the default steps would undo."""
DS3D_PAPER = Recipe("adam", 1e-3, 0, "steps", epochs=35, batch=32, jitter=0.3, splice=0, label_smoothing=0)
VIDEOMAE_PAPER = Recipe("adamw", 2e-3, 0.05, "cosine", epochs=20, batch=32, jitter=0.7, splice=0)


class Optimiser:
    """Muon for the inner weight matrices, if the recipe asks for it, and Adam for everything else."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        weights = [each for each in network.parameters() if each.ndim > 1]
        others = [each for each in network.parameters() if each.ndim <= 1]
        self._inner = weights[1:-1] if recipe.optimiser == "muon" else []
        outer = [each for each in weights if not any(each is inner for inner in self._inner)]
        adam = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.AdamW
        groups = [{"params": outer, "weight_decay": recipe.weight_decay}, {"params": others, "weight_decay": 0}]
        self._parts: list[torch.optim.Optimizer] = [adam(groups)]
        # Muon takes matrices only, so it gets each kernel as one, in the same memory.
        self._matrices = [each.data.movedim(1, -1).view(len(each), -1) for each in self._inner]
        if self._inner:
            muon = torch.optim.Muon(self._matrices, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw")
            self._parts.append(muon)

    def step(self, rate: float) -> None:
        for matrix, weight in zip(self._matrices, self._inner, strict=True):
            matrix.grad = None if weight.grad is None else weight.grad.movedim(1, -1).flatten(1)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": tensor
            for number, part in enumerate(self._parts)
            for index, tensors in part.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def load(self, state: dict[str, Tensor]) -> None:
        whole = [part.state_dict() for part in self._parts]
        for key, tensor in state.items():
            number, index, name = key.split(".")
            whole[int(number)]["state"].setdefault(int(index), {})[name] = tensor
        for part, saved in zip(self._parts, whole, strict=True):
            part.load_state_dict(saved)
