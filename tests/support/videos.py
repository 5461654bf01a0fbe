"""Writes the video that tests need."""

from fractions import Fraction

import av
import cv2
import numpy as np

HEIGHT, WIDTH = 96, 160
_TEXTURE = cv2.resize(np.random.default_rng(0).integers(60, 180, (12, 20), np.uint8), (WIDTH, HEIGHT))


def numbered(index):
    """A moving texture whose top edge spells `index` in twelve blocks of black and white."""
    picture = np.repeat(np.roll(_TEXTURE, 3 * index, axis=1)[..., None], 3, axis=2)
    for bit in range(12):
        picture[:16, bit * WIDTH // 12 : (bit + 1) * WIDTH // 12] = 255 * (index >> bit & 1)
    return picture


def number_of(picture):
    height, width, _ = picture.shape
    return sum(int(picture[height // 12, int((bit + 0.5) * width / 12), 1] > 127) << bit for bit in range(12))


def ball_scene(*spans, fps=10):
    """A moving grey texture, with a red ball on it during each span of seconds."""

    def draw(index):
        picture = np.repeat(np.roll(_TEXTURE, 3 * index, axis=1)[..., None], 3, axis=2)
        if any(start <= index / fps < end for start, end in spans):
            cv2.circle(picture, (WIDTH // 2, HEIGHT // 2), 36, (230, 20, 20), -1, cv2.LINE_AA)
        return picture

    return draw


def write(
    path,
    seconds=4,
    fps=10,
    draw=numbered,
    *,
    keep=lambda time_s: True,
    codec="libx264",
    pixels="yuv420p",
    options=None,
    container=None,
    muxing=None,
    clock_s=0,
    rotation=0,
    flipped=False,
    pixel_aspect=None,
    streams=1,
    created=None,
):
    """`keep` picks the frames that are there, `clock_s` is the first one's timestamp.

    With `rotation` or `flipped`, the picture is stored so that the display matrix brings back what `draw` gave.
    """

    def stored(index):
        return np.ascontiguousarray(np.rot90(np.fliplr(draw(index)) if flipped else draw(index), -rotation // 90))

    quiet = {"x265-params": "log-level=none:keyint=10"} if codec == "libx265" else {"g": "10"}
    with path.open("wb") as file, av.open(file, "w", container, container_options=muxing or {}) as target:
        if created:
            target.metadata["creation_time"] = f"2026-03-01T{created}Z"
        height, width, _ = stored(0).shape
        outputs = [
            target.add_stream(codec, fps, quiet | (options or {}), width=width, height=height, pix_fmt=pixels)
            for _ in range(streams)
        ]
        for stream in outputs:
            if rotation or flipped:
                stream.set_display_rotation(rotation, hflip=flipped)
            if pixel_aspect:
                stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        for index in (index for index in range(round(seconds * fps)) if keep(index / fps)):
            frame = av.VideoFrame.from_ndarray(stored(index))
            frame.pts, frame.time_base = index + round(clock_s * fps), 1 / Fraction(fps)
            for stream in outputs:
                target.mux(stream.encode(frame))
        for stream in outputs:
            target.mux(stream.encode())
    return path
