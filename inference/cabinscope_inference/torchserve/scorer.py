"""Scores clips on TorchServe. Requests go out together, and TorchServe gathers them into batches."""

import time
from collections.abc import Sequence
from typing import Any

import grpc
import numpy as np

from cabinscope_core import metrics
from cabinscope_core.errors import UnavailableError
from cabinscope_core.windows import Floats
from cabinscope_inference.scoring import Request
from cabinscope_inference.torchserve import FAILED, served_name
from cabinscope_protos.torchserve import predictions_pb2, predictions_pb2_grpc

DEADLINE_S = 600


class TorchServeScorer:
    def __init__(self, host: str, port: int) -> None:
        options = [("grpc.max_reconnect_backoff_ms", 500), ("grpc.enable_http_proxy", 0)]
        self._stub = predictions_pb2_grpc.InferenceAPIsServiceStub(grpc.insecure_channel(f"{host}:{port}", options))

    def score(self, requests: Sequence[Request]) -> list[Floats | None]:
        calls = [self._start(request) for request in requests]
        try:
            answers = [call.result().prediction for call in calls]
        except grpc.RpcError as error:
            failure: Any = error
            raise UnavailableError(f"TorchServe gave {failure.code().name}") from error
        return [None if answer == FAILED else np.frombuffer(answer, np.float32) for answer in answers]

    def _start(self, request: Request) -> "grpc.Future[predictions_pb2.PredictionResponse]":
        message = predictions_pb2.PredictionsRequest(
            model_name=served_name(request.key), input={"frames": request.frames.tobytes()}
        )
        latency, started = (metrics.MODEL_LATENCY.labels(request.key.track, request.key.model), time.monotonic())

        def observe(finished: "grpc.Future[predictions_pb2.PredictionResponse]") -> None:
            if finished.exception() is None:
                latency.observe(time.monotonic() - started)

        call = self._stub.Predictions.future(message, timeout=DEADLINE_S)
        call.add_done_callback(observe)
        return call
