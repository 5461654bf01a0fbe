"""The one handler that serves any model of any bundle."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from cabinscope_core.bundle import Bundle
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import ModelKey, choose_device, clip_shape, load_model
from cabinscope_inference.scoring import score_batch
from cabinscope_inference.torchserve import FAILED, KEY_FILE


class Handler:
    def initialize(self, context: Any) -> None:
        settings = Settings.from_environment()
        key = ModelKey(*json.loads(Path(context.system_properties["model_dir"], KEY_FILE).read_text()))
        bundle = Bundle.open(settings.inside_home("bundles") / key.bundle_id)
        device, gpu = choose_device(settings.device), context.system_properties.get("gpu_id")
        if device == "cuda" and gpu is not None:
            device = f"cuda:{gpu}"
        self._model, self._shape = load_model(bundle, key, device, settings.cache), clip_shape(bundle, key)
        if device != "cpu":
            from cabinscope_inference.runtimes.cuda import TorchRuntime

            assert isinstance(self._model.runtime, TorchRuntime)
            self._model.runtime.compile(self._shape)

    def handle(self, batch: list[dict[str, bytearray]], context: Any) -> list[bytes]:
        clips = [np.frombuffer(request.get("frames", b""), np.uint8) for request in batch]
        # A clip of the wrong size stays flat, and so fails alone.
        shaped = [clip.reshape(self._shape) if clip.size == np.prod(self._shape) else clip for clip in clips]
        return [FAILED if each is None else each.tobytes() for each in score_batch(self._model, shaped)]
