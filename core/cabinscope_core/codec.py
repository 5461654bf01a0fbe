"""Windows and trip ends as bytes, for the bus and the database."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray
from safetensors import numpy as safetensors

from cabinscope_core.windows import Clip, Fused, Reason, Scores, Source, TripEnd

Body = Clip | Scores | Fused | TripEnd
BodyT_co = TypeVar("BodyT_co", bound=Body, covariant=True)

_DISTRIBUTION = "*"  # No view can have this name.


@dataclass(frozen=True)
class Message(Generic[BodyT_co]):
    """A value on the bus. `captured_at` is the Unix time at which ingest read its last frame."""

    trip_id: str
    bundle_id: str
    captured_at: float
    body: BodyT_co
    expires_at: float | None = None
    """When a live clip is no longer worth scoring."""


def encode(message: Message[Body]) -> tuple[str, bytes]:
    """A JSON head, and the arrays."""
    body = message.body
    if isinstance(body, TripEnd):
        fields, arrays = asdict(body), b""
    else:
        fields, arrays = {"track": body.track, "index": body.index, "reason": body.reason}, pack(body)
    head = [message.trip_id, message.bundle_id, message.captured_at, message.expires_at, type(body).__name__, fields]
    return json.dumps(head), arrays


def decode(head: bytes, arrays: bytes) -> Message[Body]:
    trip_id, bundle_id, captured_at, expires_at, kind, fields = json.loads(head)
    body: Body
    if kind == TripEnd.__name__:
        body = TripEnd(**fields)
    elif kind == Fused.__name__:
        body = unpack_fused(arrays=arrays, **fields)
    else:
        by_source = {Source(*key.split("/")): array for key, array in sorted(safetensors.load(arrays).items())}
        window = Clip if kind == Clip.__name__ else Scores
        body = window(fields["track"], fields["index"], by_source, reason=_reason(fields["reason"]))
    return Message(trip_id, bundle_id, captured_at, body, expires_at)


def pack(window: Clip | Scores | Fused) -> bytes:
    """A window's arrays, as safetensors."""
    if isinstance(window, Fused):
        fused = {} if window.distribution is None else {_DISTRIBUTION: window.distribution}
        return safetensors.save({**fused, **window.views})
    arrays: Mapping[Source, NDArray[Any]] = window.frames if isinstance(window, Clip) else window.probabilities
    return safetensors.save({"/".join(source): array for source, array in arrays.items()})


def unpack_fused(track: str, index: int, reason: str | None, arrays: bytes) -> Fused:
    views = dict(sorted(safetensors.load(arrays).items()))
    return Fused(track, index, views.pop(_DISTRIBUTION, None), views, reason=_reason(reason))


def _reason(text: str | None) -> Reason | None:
    return Reason(text) if text else None
