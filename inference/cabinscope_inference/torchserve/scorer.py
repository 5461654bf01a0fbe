"""Scores clips on TorchServe. Requests go out together, and TorchServe gathers them into batches.

When a worker dies, its whole batch fails and nothing says why. So each clip of it is tried again alone, and is blamed
only if it fails every time while a blank clip succeeds just before.
"""

import time
from collections.abc import Sequence
from typing import TypeAlias, cast

import grpc
import numpy as np
import structlog

from cabinscope_core import metrics
from cabinscope_core.errors import UnavailableError
from cabinscope_core.results import Reason
from cabinscope_inference.classifying import Answer
from cabinscope_inference.scoring import Request
from cabinscope_inference.torchserve import DEADLINE_S, decode_answer, served_name
from cabinscope_inference.turns import SharedOrAlone
from cabinscope_protos.torchserve import predictions_pb2, predictions_pb2_grpc

ATTEMPTS = 3
PROBE_S = 60
"""A call to a model that cannot load hangs."""
WORKER_BACK_WITHIN_S = 20

Call: TypeAlias = "grpc.Future[predictions_pb2.PredictionResponse]"

log = structlog.get_logger()


class TorchServeScorer:
    def __init__(self, host: str, port: int) -> None:
        options = [("grpc.max_reconnect_backoff_ms", 500), ("grpc.enable_http_proxy", 0)]
        self._stub = predictions_pb2_grpc.InferenceAPIsServiceStub(grpc.insecure_channel(f"{host}:{port}", options))
        self._turns = SharedOrAlone()

    def score(self, requests: Sequence[Request]) -> list[Answer]:
        with self._turns.shared():
            calls = [self._start(request) for request in requests]
            failed = [call.exception() is not None for call in calls]
        return [
            self._alone(request) if bad else _answer(call)
            for request, call, bad in zip(requests, calls, failed, strict=True)
        ]

    def answers(self, request: Request) -> bool:
        """Whether the model is there and scores this clip, with no second try."""
        call = self._start(request, PROBE_S)
        return call.exception() is None and _answer(call) is not Reason.MODEL_ERROR

    def _alone(self, request: Request) -> Answer:
        with self._turns.alone():
            for _ in range(ATTEMPTS):
                self._wait_for_worker(request)
                if (call := self._start(request)).exception() is None:
                    return _answer(call)
        log.warning("a clip keeps crashing its model", track=request.key.track, model=request.key.model)
        return Reason.MODEL_ERROR

    def _wait_for_worker(self, request: Request) -> None:
        deadline, blank = (
            time.monotonic() + WORKER_BACK_WITHIN_S,
            request._replace(frames=np.zeros_like(request.frames)),
        )
        while (code := cast(grpc.Call, self._start(blank)).code()) is not grpc.StatusCode.OK:
            if code is grpc.StatusCode.UNAVAILABLE or time.monotonic() > deadline:
                raise UnavailableError(f"TorchServe gave {code.name}")
            time.sleep(0.1)

    def _start(self, request: Request, timeout_s: float = DEADLINE_S) -> Call:
        message = predictions_pb2.PredictionsRequest(
            model_name=served_name(request.key),
            input={"frames": request.frames.tobytes(), "has_face": b"%d" % request.has_face},
        )
        latency, started = metrics.MODEL_LATENCY.labels(request.key.track, request.key.model), time.monotonic()

        def observe(finished: Call) -> None:
            if finished.exception() is None:
                latency.observe(time.monotonic() - started)

        call = self._stub.Predictions.future(message, timeout=timeout_s)
        call.add_done_callback(observe)
        return call


def _answer(call: Call) -> Answer:
    return decode_answer(call.result().prediction)
