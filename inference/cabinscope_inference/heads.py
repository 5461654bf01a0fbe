"""The linear heads on a frozen encoder: made from prompts, or learnt from labels."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from cabinscope_core.errors import InputError
from cabinscope_core.model_specs import ProbeModel, PromptEncoder, PromptModel
from cabinscope_core.windows import Floats
from cabinscope_inference.prompt_embeddings import embeddings, label_groups, presence_groups


class Head(NamedTuple):
    weight: Floats
    bias: Floats

    def logits(self, embedding: Floats) -> Floats:
        return self.weight @ embedding + self.bias


class PromptHead(NamedTuple):
    """Each row of `groups` scores one group of prompts, and `owners` [C, G] says which groups are which label's."""

    groups: Head
    owners: NDArray[np.bool_]
    absence: Head | None

    def logits(self, embedding: Floats) -> Floats:
        """A label scores as its best group does."""
        best: Floats = np.where(self.owners, self.groups.logits(embedding), -np.inf).max(axis=1)
        return best

    def shows_nobody(self, embedding: Floats, has_face: bool) -> bool:
        """`absence` has a logit for pictures without the driver's face, and one for pictures with it."""
        return self.absence is not None and self.absence.logits(embedding).item(int(has_face)) > 0


def prompt_heads(spec: PromptModel, background: Sequence[str], cache: Path) -> list[PromptHead]:
    """One for each of the model's encoders."""
    return [_prompt_head(spec, encoder, background, cache) for encoder in spec.encoders]


def _prompt_head(spec: PromptModel, encoder: PromptEncoder, background: Sequence[str], cache: Path) -> PromptHead:
    groups = label_groups(spec)
    weight = spec.sharpness * embeddings(encoder, [*groups, *presence_groups(spec)], cache)
    owner_of_group = [*spec.labels, *(background[0] for _ in spec.look_alikes)]
    bias = [spec.margin * (label in background) - encoder.thresholds.get(label, 0) for label in owner_of_group]
    absence = None
    if spec.presence:
        somebody, nobody = weight[len(groups) :]
        absence = Head(
            (nobody - somebody)[None],
            -np.array([spec.presence.threshold, spec.presence.threshold_with_face], np.float32),
        )
    owners = np.array([[owner == label for owner in owner_of_group] for label in spec.labels])
    return PromptHead(Head(weight[: len(groups)], np.array(bias, np.float32)), owners, absence)


def probe_head(spec: ProbeModel, path: Path) -> Head:
    with suppress(SafetensorError, TypeError):
        if len((head := Head(**load_file(path))).bias) == len(spec.labels):
            return head
    raise InputError(f"{path}: these are not weights of the model that bundle.toml describes")
