"""A few seconds of a view as WebM, which a browser plays whatever the camera recorded. No audio is ever read."""

import io
from collections.abc import Iterable

import av
import cv2
import numpy as np

from cabinscope_core.windows import Pixels
from cabinscope_ingest.footage import Footage

CHUNK_S = 4
FPS = 15
SIDE_ALONE, SIDE_AMONG_OTHERS = 960, 640
_FAST = {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "crf": "28", "b": "0", "threads": "1"}


def chunk(footage: Footage, view: str, index: int) -> bytes:
    """It is always whole: where there is no picture, it says so."""
    side = SIDE_ALONE if len(footage.views) == 1 else SIDE_AMONG_OTHERS
    pictures = list(footage.pictures(view, index * CHUNK_S, (index + 1) * CHUNK_S, FPS, side))
    height, width, _ = next((each.shape for each in pictures if each is not None), (360, 640, 3))
    notice = np.full((height, width, 3), 24, np.uint8)
    origin, scale = (round(0.39 * width), height // 2), width / 640
    cv2.putText(notice, "No video", origin, cv2.FONT_HERSHEY_SIMPLEX, scale, (170, 170, 170), lineType=cv2.LINE_AA)
    return _webm((notice if each is None else each for each in pictures), width, height)


def _webm(pictures: Iterable[Pixels], width: int, height: int) -> bytes:
    with av.open(written := io.BytesIO(), "w", "webm", container_options={"live": "1"}) as container:
        stream = container.add_stream("libvpx-vp9", FPS, dict(_FAST), width=width, height=height, pix_fmt="yuv420p")
        assert isinstance(stream, av.VideoStream)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return written.getvalue()
