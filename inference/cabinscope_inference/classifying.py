"""Models that are ready to score: clips go in, and probabilities come out."""

import functools
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from cabinscope_core.model_specs import Checker
from cabinscope_core.results import Reason
from cabinscope_core.windows import Floats, Pixels
from cabinscope_inference.heads import Head, PromptHead
from cabinscope_inference.runtimes import Runtime

Shape = tuple[int, int, int, int]
Answer = Floats | Reason
"""Probabilities [C] for one clip, or why there are none."""


class Model(Protocol):
    def __call__(self, clips: Sequence[Pixels], with_face: Container[int] = ()) -> Sequence[Answer]:
        """`with_face` holds the positions of the clips in which the driver's face was found."""

    def load_all(self) -> None:
        """Load any network that would otherwise wait for the first clip that needs it."""


@dataclass(frozen=True)
class TrainedClassifier:
    runtime: Runtime
    head: Head | None

    def __call__(self, clips: Sequence[Pixels], with_face: Container[int] = ()) -> list[Floats]:
        return [_softmax(self.head.logits(output) if self.head else output) for output in self.runtime(clips)]

    def load_all(self) -> None:
        """Its one network is loaded already."""


class PromptStage:
    """One encoder with its head. The encoder loads when it is first needed, which in many short videos is never."""

    def __init__(self, load: Callable[[], Runtime], head: PromptHead, clip_shape: Shape, size: int | None) -> None:
        self.runtime, self.head = functools.cache(load), head
        self._clip_shape, self._size = clip_shape, size

    def embed(self, clips: Sequence[Pixels]) -> Floats:
        return self.runtime()([self._scaled(clip) for clip in clips])

    def _scaled(self, clip: Pixels) -> Pixels:
        if self._size is None:
            return clip
        frames = clip.reshape(self._clip_shape)  # A clip of the wrong size fails here, as it would in a runtime.
        return np.array(
            [cv2.resize(frame, (self._size,) * 2, interpolation=cv2.INTER_AREA) for frame in frames], np.uint8
        )


@dataclass(frozen=True)
class PromptClassifier:
    """A small encoder scores every clip, and a large one checks the few in which the small one suspects an activity."""

    first: PromptStage
    is_background: list[bool]
    checker: tuple[PromptStage, Checker] | None

    def __call__(self, clips: Sequence[Pixels], with_face: Container[int] = ()) -> list[Answer]:
        embeddings = self.first.embed(clips)
        logits = {
            index: self.first.head.logits(embedding)
            for index, embedding in enumerate(embeddings)
            if not self.first.head.shows_nobody(embedding, index in with_face)
        }
        if self.checker:
            stage, settings = self.checker
            if suspects := [index for index, row in logits.items() if self._needs_check(row, settings)]:
                for index, embedding in zip(suspects, stage.embed([clips[index] for index in suspects]), strict=True):
                    logits[index] += settings.weight * (stage.head.logits(embedding) - logits[index])
        return [_softmax(logits[index]) if index in logits else Reason.NO_DRIVER for index in range(len(clips))]

    def load_all(self) -> None:
        if self.checker:
            self.checker[0].runtime()

    def _needs_check(self, logits: Floats, settings: Checker) -> bool:
        second, best = np.sort(logits)[-2:]
        return not self.is_background[logits.argmax()] and best - second < (settings.sure_above or math.inf)


def _softmax(logits: Floats) -> Floats:
    raised: Floats = np.exp(logits - logits.max())
    raised /= raised.sum()
    return raised
