"""The two-stage prompt model, on an encoder whose embedding is the colour of the clip."""

import numpy as np
import pytest

from cabinscope_core.model_specs import Checker
from cabinscope_inference.classifying import PromptClassifier, PromptStage
from cabinscope_inference.heads import Head, PromptHead

# Red is a call and green a look-alike of it. Blue means that nobody is there.
GROUPS = Head(np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), np.float32([5, 0, 0]))
OWNERS = np.array([[True, False, True], [False, True, False]])
HEAD = PromptHead(GROUPS, OWNERS, Head(np.float32([[0, 0, 1]]), np.float32([-10, -20])))
DOUBTING = PromptHead(Head(0 * GROUPS.weight, np.float32([8, 0, 0])), OWNERS, None)


def stage(head, seen):
    def load():
        seen.append("loaded")
        return lambda clips: seen.extend(clips) or np.float32([clip[0, 0, 0] for clip in clips])

    return PromptStage(load, head, (1, 4, 4, 3), 2)


def answers(*colours, with_face=()):
    """What the model says of each, and what the checker did."""
    checked = []
    checker = stage(DOUBTING, checked), Checker(encoder="large", weight=0.5, sure_above=6)
    model = PromptClassifier(stage(HEAD, []), [True, False], checker)
    return model([np.full((1, 4, 4, 3), colour, np.uint8) for colour in colours], with_face), checked


def test_normal_driving_and_a_sure_call_never_load_the_checker():
    (normal, call), checked = answers((0, 0, 0), (12, 0, 0))
    assert (normal.argmax(), call.argmax(), checked) == (0, 1, [])


def test_only_the_suspected_clip_is_checked_and_the_two_opinions_are_averaged():
    (_, suspected), (_, clip) = answers((0, 0, 0), (7, 0, 0))
    assert clip.shape == (1, 2, 2, 3)
    assert np.log(suspected[1] / suspected[0]) == pytest.approx((2 - 8) / 2)


def test_an_activity_must_beat_its_look_alike():
    ((normal, call),), _ = answers((12, 15, 0))
    assert np.log(normal / call) == pytest.approx(3)


def test_a_picture_of_nobody_has_no_probabilities_whatever_else_it_resembles():
    assert answers((9, 0, 11)) == (["no_driver"], [])


def test_a_detected_face_outweighs_a_weak_sign_of_nobody_but_not_a_strong_one():
    (weak, strong), _ = answers((0, 0, 11), (0, 0, 21), with_face={0, 1})
    assert (weak.argmax(), strong) == (0, "no_driver")
