"""The one handler that serves any model of any bundle."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from cabinscope_core.bundle import Bundle
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import ModelKey, choose_device, clip_shape, load_for_serving
from cabinscope_inference.scoring import Request, score_batch
from cabinscope_inference.torchserve import KEY_FILE, encode_answer


class Handler:
    def initialize(self, context: Any) -> None:
        settings = Settings.from_environment()
        self._key = key = ModelKey(*json.loads(Path(context.system_properties["model_dir"], KEY_FILE).read_text()))
        bundle = Bundle.open(settings.inside_home("bundles") / key.bundle_id)
        device, gpu = choose_device(settings.device), context.system_properties.get("gpu_id")
        if device == "cuda" and gpu is not None:
            device = f"cuda:{gpu}"
        self._model, self._shape = load_for_serving(bundle, key, device, settings.cache), clip_shape(bundle, key)

    def handle(self, batch: list[dict[str, bytearray]], context: Any) -> list[bytes]:
        return [encode_answer(answer) for answer in score_batch(self._model, [self._request(item) for item in batch])]

    def _request(self, item: dict[str, bytearray]) -> Request:
        """A clip of the wrong size stays flat, and so fails alone."""
        clip = np.frombuffer(item.get("frames", b""), np.uint8)
        frames = clip.reshape(self._shape) if clip.size == np.prod(self._shape) else clip
        return Request(self._key, frames, bytes(item.get("has_face", b"")) == b"1")
