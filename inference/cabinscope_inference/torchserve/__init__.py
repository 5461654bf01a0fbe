"""TorchServe: its launcher, the handler inside its workers, and the scorer that calls it.

A request holds one clip as raw uint8 under the name `frames`. The answer is float32 probabilities, or
`FAILED`: TorchServe's own status for one item of a batch does not reach a gRPC caller.
"""

from cabinscope_inference.loading import ModelKey

DEADLINE_S = 600
FAILED = b"!"
KEY_FILE = "key.json"
"""In each model archive: which model of which bundle to serve."""
MAX_REQUEST_BYTES = 64 * 1024 * 1024 * 3 + 1024
"""Room for the largest clip that a feed can describe."""


def served_name(key: ModelKey) -> str:
    return ".".join(key)
