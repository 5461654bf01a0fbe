"""Windows and trip ends as bytes, for the bus and the database."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from cabinscope_core.results import Reason
from cabinscope_core.windows import Clip, Fused, Pixels, Scores, Source, TripEnd

Body = Clip | Scores | Fused | TripEnd
BodyT_co = TypeVar("BodyT_co", bound=Body, covariant=True)
StoredFaults = Mapping[str, str] | None

_DISTRIBUTION = _COUNTS = "*"  # No view's or feed's name can hold this.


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
        fields = {"track": body.track, "index": body.index, "reason": body.reason, "faults": body.faults}
        if isinstance(body, Clip):
            fields["with_face"] = sorted(body.with_face)
        arrays = pack(body)
    head = [message.trip_id, message.bundle_id, message.captured_at, message.expires_at, type(body).__name__, fields]
    return json.dumps(head), arrays


def decode(head: bytes, arrays: bytes) -> Message[Body]:
    trip_id, bundle_id, captured_at, expires_at, kind, fields = json.loads(head)
    body: Body
    if kind == TripEnd.__name__:
        body = TripEnd(**fields)
    elif kind == Fused.__name__:
        body = unpack_fused(arrays=arrays, **fields)
    elif kind == Clip.__name__:
        with_face = frozenset(Source(*source) for source in fields.pop("with_face", ()))
        body = replace(unpack_clip(arrays=arrays, **fields), with_face=with_face)
    else:
        body = _unpack_scores(arrays=arrays, **fields)
    return Message(trip_id, bundle_id, captured_at, body, expires_at)


def pack(window: Clip | Scores | Fused) -> bytes:
    """A window's arrays, as safetensors. A frame that a slow camera or a gap repeats is there once, with its count."""
    arrays: dict[str, NDArray[Any]]
    if isinstance(window, Fused):
        arrays = ({} if window.distribution is None else {_DISTRIBUTION: window.distribution}) | dict(window.views)
    elif isinstance(window, Scores):
        arrays = {"/".join(source): each for source, each in window.probabilities.items()}
    else:
        arrays = {}
        for (feed, view), frames in window.frames.items():
            if len(starts := _starts_of_runs(frames)) < len(frames):
                arrays[f"{feed}{_COUNTS}/{view}"], frames = np.diff([*starts, len(frames)]), frames[starts]
            arrays[f"{feed}/{view}"] = frames
    return safetensors.save(arrays)


def unpack_clip(track: str, index: int, reason: str | None, arrays: bytes, faults: StoredFaults = None) -> Clip:
    frames = _by_source(arrays)
    for counts in [each for each in frames if each.name.endswith(_COUNTS)]:
        source = Source(counts.name.removesuffix(_COUNTS), counts.view)
        frames[source] = frames[source].repeat(frames.pop(counts), axis=0)
    return Clip(track, index, frames, reason=_reason(reason), faults=_faults(faults))


def unpack_fused(track: str, index: int, reason: str | None, arrays: bytes, faults: StoredFaults = None) -> Fused:
    views = dict(sorted(safetensors.load(arrays).items()))
    return Fused(track, index, views.pop(_DISTRIBUTION, None), views, reason=_reason(reason), faults=_faults(faults))


def _unpack_scores(track: str, index: int, reason: str | None, arrays: bytes, faults: StoredFaults = None) -> Scores:
    return Scores(track, index, _by_source(arrays), reason=_reason(reason), faults=_faults(faults))


def _by_source(arrays: bytes) -> dict[Source, NDArray[Any]]:
    return {Source(*key.split("/")): array for key, array in sorted(safetensors.load(arrays).items())}


def _starts_of_runs(frames: Pixels) -> list[int]:
    return [i for i in range(len(frames)) if not i or not np.array_equal(frames[i], frames[i - 1])]


def _reason(text: str | None) -> Reason | None:
    return Reason(text) if text else None


def _faults(stored: StoredFaults) -> dict[str, Reason]:
    return {view: Reason(reason) for view, reason in (stored or {}).items()}
