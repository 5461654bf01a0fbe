"""The one optimisation loop, for classifiers and for pretraining: mixed precision, progress and resuming."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader

from cabinscope_core.errors import InputError
from cabinscope_training.batches import Batches, jitter
from cabinscope_training.recipes import Optimiser, Recipe

SAVE_EVERY_S = 60

Loss = Callable[[Tensor, Tensor], Tensor]
"""Takes a batch's clips and labels."""
Report = Callable[[str, float, float], None]
"""Gets what is being done, how much of it is done, and the total."""


@dataclass(frozen=True)
class Loop:
    recipe: Recipe
    device: str
    seed: int
    report: Report

    def run(self, title: str, network: nn.Module, loss: Loss, batches: Batches, seconds: float, state: Path) -> None:
        """Train on `seconds` of video. `state` is a file from which the run goes on, and which it keeps up to date."""
        steps = max(1, round(self.recipe.epochs * seconds / self.recipe.batch))
        network.to(self.device).train()
        for kernel in (each for each in network.parameters() if each.ndim == 5):
            kernel.data = kernel.data.contiguous(memory_format=torch.channels_last_3d)
        optimiser = Optimiser(network, self.recipe)
        first = _resume(state, network, optimiser) if state.exists() else 0
        loader = DataLoader(batches, None, sampler=range(first, steps), num_workers=4 * (self.device != "cpu"))
        saved_at = time.monotonic()
        for step, (clips, labels) in enumerate(loader, first):
            torch.manual_seed(hash((self.seed, step)))
            varied = jitter(clips.to(self.device), self.recipe.jitter, 0.75 if step < self.recipe.coarse * steps else 1)
            with torch.autocast(self.device, torch.bfloat16, enabled=has_bfloat16(self.device)):
                value = loss(varied, labels.to(self.device))
            if not value.isfinite():
                raise InputError(f"{title}: the loss became {value.item()} at step {step}; lower --learning-rate")
            value.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step(self.recipe.rate_at(step, steps))
            network.zero_grad()
            if time.monotonic() - saved_at >= SAVE_EVERY_S or step + 1 == steps:
                _save(state, step + 1, network, optimiser)
                saved_at = time.monotonic()
            self.report(f"{title}, loss {value.item():.2f}", step + 1, steps)
        network.cpu().eval()


def has_bfloat16(device: str) -> bool:
    """Whether the hardware has it; emulated, it is slower than float32."""
    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(torch.cuda.is_bf16_supported(including_emulation=False))


def _save(path: Path, step: int, network: nn.Module, optimiser: Optimiser) -> None:
    parts = {"network": network.state_dict(), "optimiser": optimiser.state(), "loop": {"step": torch.tensor(step)}}
    draft = path.with_suffix(".draft")
    save_file({f"{part}/{key}": each.contiguous() for part in parts for key, each in parts[part].items()}, draft)
    draft.replace(path)


def _resume(path: Path, network: nn.Module, optimiser: Optimiser) -> int:
    parts: dict[str, dict[str, Tensor]] = {}
    for name, tensor in load_file(path).items():
        part, key = name.split("/")
        parts.setdefault(part, {})[key] = tensor
    network.load_state_dict(parts["network"])
    optimiser.load(parts["optimiser"])
    return int(parts["loop"]["step"])
