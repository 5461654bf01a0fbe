"""Finds faces in a picture with Google's BlazeFace model, run by OpenVINO.

Face boxes stay in memory. They are never stored or served, and nobody is identified.
"""

import hashlib
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import openvino

from cabinscope_core.cache import cached
from cabinscope_core.errors import UnavailableError
from cabinscope_core.manifest import Manifest
from cabinscope_core.windows import Pixels

INPUT_SIZE = 192
MIN_SCORE, SURE_SCORE = 0.25, 0.75
"""Below the first score a detection is dropped. From the second on, it is hardly ever false."""
DOWNLOAD_TIMEOUT_S = 900

_PACKAGE = "mediapipe==0.10.21"
"""The last release whose wheel holds the model. Its dependencies conflict with ours, so it is never installed."""
_WHEEL = ("--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--only-binary=:all:", "--no-deps")
_WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
_MODEL = Path("mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite")

_CELL = 4
_CELL_CENTRES = np.arange(_CELL / 2, INPUT_SIZE, _CELL)
_ANCHORS = np.stack(np.meshgrid(_CELL_CENTRES, _CELL_CENTRES), axis=-1).reshape(-1, 2)
"""The model predicts one box for each cell of a grid, relative to the cell's centre."""
_NOSE_X, _EARS_X = 8, [12, 14]
"""Columns of the model's output: a box of four numbers, then six points."""


class Face(NamedTuple):
    """A face's centre and width, in units of the picture's width."""

    x: float
    y: float
    width: float
    turn: float
    """How far the nose is to the right of the ears, in face widths: 0 facing the camera, about 0.6 in profile."""
    score: float

    def distance(self, other: "Face") -> float:
        """Between the centres, in widths of the larger face."""
        return float(np.hypot(self.x - other.x, self.y - other.y)) / max(self.width, other.width)


class FaceDetector:
    """Loads its model at the first call, and downloads it if need be. One serves all threads of a process."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._model: openvino.CompiledModel | None = None
        self._loading = threading.Lock()
        self._thread_state = threading.local()

    def prepare_for(self, manifest: Manifest) -> None:
        """Load the model now if the bundle needs it, so that a failed download shows before any video is read."""
        if manifest.needs_faces:
            self._loaded()

    def _loaded(self) -> "openvino.CompiledModel":
        with self._loading:
            if self._model is None:
                folder = cached(self._cache, "faces", _WHEEL_SHA256, _download)
                # In float32, so that every processor gives the same boxes.
                options = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
                model = openvino.Core().compile_model(folder / _MODEL.name, "CPU", options)
                # OpenVINO's bindings deadlock if two threads make the first inference at once.
                model(np.zeros((1, INPUT_SIZE, INPUT_SIZE, 3), np.float32))
                self._model = model
            return self._model

    def detect(self, picture: Pixels) -> list[Face]:
        """The faces in an RGB picture of any shape, the likeliest first."""
        if not hasattr(self._thread_state, "request"):
            self._thread_state.request = self._loaded().create_infer_request()
        square, left, top, width = _letterboxed(picture)
        output = self._thread_state.request.infer(square[None].astype(np.float32) / 127.5 - 1)
        scores = 0.5 + 0.5 * np.tanh(output[1][0, :, 0] / 2)
        kept = (scores >= MIN_SCORE) & (output[0][0, :, 2] > 1)
        boxes, scores = output[0][0, kept], scores[kept]
        centres = boxes[:, :2] + _ANCHORS[kept] - (left, top)
        turns = ((boxes[:, _NOSE_X] - boxes[:, _EARS_X].mean(axis=1)) / boxes[:, 2]).clip(-1, 1)
        rows = np.column_stack([centres / width, boxes[:, 2] / width, turns])
        faces = []
        while len(rows):  # Boxes of the same face are averaged, as in the model's paper.
            best = scores.argmax()
            same = np.abs(rows[:, :2] - rows[best, :2]).max(axis=1) < 0.6 * rows[best, 2]
            x, y, face_width, turn = np.average(rows[same], axis=0, weights=scores[same]).tolist()
            faces.append(Face(x, y, face_width, turn, scores.item(best)))
            rows, scores = rows[~same], scores[~same]
        return faces


def _letterboxed(picture: Pixels) -> tuple[Pixels, int, int, int]:
    """The model's input, then the left edge, top edge and width of the picture in it."""
    height, width = (max(1, round(side * INPUT_SIZE / max(picture.shape[:2]))) for side in picture.shape[:2])
    left, top = (INPUT_SIZE - width) // 2, (INPUT_SIZE - height) // 2
    square = np.zeros((INPUT_SIZE, INPUT_SIZE, 3), np.uint8)
    square[top : top + height, left : left + width] = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return square, left, top, width


def _download(folder: Path) -> None:
    """pip fetches the wheel, so the user's own package index and proxy apply."""
    print(f"Downloading the face detector ({_PACKAGE}, 36 MB) with pip. This happens once.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--dest", scratch, *_WHEEL]
        try:
            subprocess.run([*command, _PACKAGE], capture_output=True, text=True, check=True, timeout=DOWNLOAD_TIMEOUT_S)
        except subprocess.SubprocessError as error:
            raise UnavailableError(f"cannot download the face detector: pip could not fetch {_PACKAGE}") from error
        (wheel,) = Path(scratch).glob("*.whl")
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != _WHEEL_SHA256:
            raise UnavailableError(f"the package index gave another file than Google's {_PACKAGE}: its hash differs")
        with zipfile.ZipFile(wheel) as archive:
            (folder / _MODEL.name).write_bytes(archive.read(_MODEL.as_posix()))
