"""The linear heads on a frozen encoder: made from prompts, or learnt from labels."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from cabinscope_core.errors import InputError
from cabinscope_core.model_specs import ProbeModel, PromptModel
from cabinscope_core.windows import Floats
from cabinscope_core.cache import cached


class Head(NamedTuple):
    weight: Floats
    bias: Floats

    def logits(self, embedding: Floats) -> Floats:
        return self.weight @ embedding + self.bias


def prompt_head(spec: PromptModel, background: Sequence[str], cache: Path) -> Head:
    groups = [
        [template.replace("{}", prompt) for template in spec.templates for prompt in prompts]
        for prompts in spec.prompts.values()
    ]

    def embed(folder: Path) -> None:
        from cabinscope_inference.models.hub import checkpoint
        from cabinscope_inference.models.siglip import embed_groups

        np.save(folder / "labels.npy", embed_groups(checkpoint(spec.encoder, spec.revision), groups).numpy())

    embeddings = np.load(cached(cache, "prompts", [spec.encoder, spec.revision, groups], embed) / "labels.npy")
    head_start = np.array([spec.margin * (label in background) for label in spec.labels], np.float32)
    return Head(spec.sharpness * embeddings, head_start)


def probe_head(spec: ProbeModel, path: Path) -> Head:
    with suppress(SafetensorError, TypeError):
        if len((head := Head(**load_file(path))).bias) == len(spec.labels):
            return head
    raise InputError(f"{path}: these are not weights of the model that bundle.toml describes")
