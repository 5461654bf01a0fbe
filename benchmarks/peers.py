"""The two off-the-shelf builds, each with the settings that cost it least.

They convert only the frames that they sample, share them between windows, run one clip at a time on one thread, and
use fixed crops, with no face to find and no check that a camera is covered.
"""

import io
import logging
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from av.video.reformatter import VideoReformatter

from cabinscope_inference.models.classifier import Classifier
from cabinscope_inference.models.ds3d import DS3D
from cabinscope_inference.runtimes import cpu

FPS, FRAMES = 30, 16
DS3D_MODELS = {"dash": 1, "rear": 2, "right": 0}

Picture = Callable[[int], np.ndarray]
"""Gives a decoded frame as RGB of a size."""


class _VideoMae(torch.nn.Module):
    def __init__(self) -> None:
        from transformers import VideoMAEConfig, VideoMAEForVideoClassification

        super().__init__()
        self.model = VideoMAEForVideoClassification(VideoMAEConfig(num_labels=16))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=clips.transpose(1, 2)).logits


def _networks() -> dict[int, Classifier]:
    """By the size of their pictures."""
    return {size: Classifier(body, [0.5] * 3, [0.25] * 3).eval() for size, body in ((112, DS3D(4)), (224, _VideoMae()))}


def _run(video: Path, seconds: int, read: Callable[[Path], Iterator[Picture]], models: dict[int, Callable]) -> None:
    for count in DS3D_MODELS.values():
        small, large = [], []
        for index, picture in zip(range(seconds * FPS), read(video), strict=False):
            if index % 4 == 0:
                large = [*large[1 - FRAMES :], picture(224)]
            if count and index % FPS < FRAMES:
                small = [*small[1 - FRAMES :], picture(112)]
            if index % FPS == FPS - 1:
                models[224](np.stack((2 * large)[-FRAMES:])[None])
                for _ in range(count):
                    models[112](np.stack(small)[None])


def stock(video: Path) -> Callable[[int], None]:
    """OpenCV and eager float32. Gives a function that processes so many seconds."""

    def read(path: Path) -> Iterator[Picture]:
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        while capture.grab():
            yield lambda size: cv2.resize(capture.retrieve()[1], (size, size), interpolation=cv2.INTER_AREA)[..., ::-1]

    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    models = {size: lambda clip, each=each: each(torch.from_numpy(clip)) for size, each in _networks().items()}
    return torch.inference_mode()(lambda seconds: _run(video, seconds, read, models))


def int8(video: Path) -> Callable[[int], None]:
    """PyAV, and every model in OpenVINO INT8."""
    import nncf
    import openvino

    def read(path: Path) -> Iterator[Picture]:
        with av.open(path) as container:
            container.streams.video[0].thread_count = 1
            scale = {size: partial(VideoReformatter().reformat, format="rgb24", threads=1) for size in (112, 224)}
            for frame in container.decode(video=0):
                yield lambda size, frame=frame: scale[size](frame, size, size).to_ndarray()

    nncf.set_log_level(logging.ERROR)
    models = {}
    for size, network in _networks().items():
        clip = np.stack([picture(size) for _, picture in zip(range(FRAMES), read(video), strict=False)])
        kind = nncf.ModelType.TRANSFORMER if size == 224 else None
        with redirect_stdout(io.StringIO()):
            model = nncf.quantize(cpu.traced(network, clip.shape), nncf.Dataset([clip[None]]), model_type=kind)
        models[size] = openvino.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})
    return lambda seconds: _run(video, seconds, read, models)
