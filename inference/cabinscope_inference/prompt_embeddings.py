"""Embeds groups of sentences. Those of the starter ship with the package, so that it needs no text tower.

After changing the starter's prompts, run `python -m cabinscope_inference.prompt_embeddings` to renew that file.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from cabinscope_core.bundle import STARTER, Bundle
from cabinscope_core.cache import cached
from cabinscope_core.model_specs import Encoder, PromptModel
from cabinscope_core.windows import Floats

SHIPPED = Path(__file__).with_name("starter_prompts.safetensors")

Groups = Sequence[Sequence[str]]


def label_groups(spec: PromptModel) -> Groups:
    """The sentences of each label, then those of each group of look-alikes."""
    return [
        [template.replace("{}", prompt) for template in spec.templates for prompt in prompts]
        for prompts in (*spec.prompts.values(), *spec.look_alikes.values())
    ]


def presence_groups(spec: PromptModel) -> Groups:
    return [spec.presence.somebody, spec.presence.nobody] if spec.presence else []


def embeddings(encoder: Encoder, groups: Groups, cache: Path) -> Floats:
    """One unit vector [G, D] for each group."""
    known = load_file(SHIPPED)
    if missing := [group for group in groups if _key(encoder, group) not in known]:
        inputs = [encoder.encoder, encoder.revision, missing]
        folder = cached(cache, "prompts", inputs, lambda draft: np.save(draft / "labels.npy", embed(encoder, missing)))
        known |= zip([_key(encoder, group) for group in missing], np.load(folder / "labels.npy"), strict=True)
    return np.stack([known[_key(encoder, group)] for group in groups])


def embed_starter() -> dict[str, Floats]:
    """What the shipped file should hold."""
    vectors: dict[str, Floats] = {}
    for spec in Bundle.open(STARTER).tracks[STARTER].models.values():
        assert isinstance(spec, PromptModel)
        groups = [*label_groups(spec), *presence_groups(spec)]
        for encoder in spec.encoders:
            vectors |= zip([_key(encoder, group) for group in groups], embed(encoder, groups), strict=True)
    return vectors


def embed(encoder: Encoder, groups: Groups) -> Floats:
    from cabinscope_inference.models.hub import tower
    from cabinscope_inference.models.siglip import embed_groups

    return embed_groups(tower(encoder.encoder, encoder.revision, "text"), groups).numpy()


def _key(encoder: Encoder, group: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps([encoder.encoder, encoder.revision, group]).encode()).hexdigest()[:16]


if __name__ == "__main__":
    save_file(embed_starter(), SHIPPED)
