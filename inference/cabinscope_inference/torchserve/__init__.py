"""TorchServe: its launcher, the handler inside its workers, and the scorer that calls it.

A request holds one clip as raw uint8 under the name `frames`, and `1` or `0` under `has_face`. The answer is float32
probabilities, or the name of the reason that there are none: TorchServe's own status for one item of a batch does not
reach a gRPC caller.
"""

import numpy as np

from cabinscope_core.results import Reason
from cabinscope_inference.classifying import Answer
from cabinscope_inference.loading import ModelKey

DEADLINE_S = 600
KEY_FILE = "key.json"
"""In each model archive: which model of which bundle to serve."""
MAX_REQUEST_BYTES = 64 * 1024 * 1024 * 3 + 1024
"""Room for the largest clip that a feed can describe."""

_REASONS = {reason.encode(): reason for reason in Reason}


def served_name(key: ModelKey) -> str:
    return ".".join(key)


def encode_answer(answer: Answer) -> bytes:
    return answer.encode() if isinstance(answer, Reason) else answer.tobytes()


def decode_answer(body: bytes) -> Answer:
    """Lower-case letters read as floats are far above 1, so a reason's name is never also a list of probabilities."""
    return _REASONS[body] if body in _REASONS else np.frombuffer(body, np.float32)
