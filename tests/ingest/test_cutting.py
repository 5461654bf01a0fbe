"""The test video numbers its frames, so each test can say exactly which frames a clip must hold."""

import av
import cv2
import numpy as np
import pytest

from cabinscope_core.errors import InputError, LimitError
from cabinscope_core.views import Crop, View
from cabinscope_core.windows import Source
from cabinscope_ingest.cutting import cut
from tests.support import bundles, videos

MIDDLES = [5, 15, 25, 35]
"""The frames at the middle of each second of 4 s at 10 fps."""


def seen(path, **view):
    """The number of the frame in each window, or the reason that there is none; and the duration."""
    *clips, end = cut([View(path, **view)], bundles.manifest(), bundles.DETECTOR)
    assert [clip.index for clip in clips] == list(range(end.window_counts["main"]))
    numbers = [clip.reason or videos.number_of(clip.frames[Source("picture", "cabin")][0]) for clip in clips]
    return numbers, pytest.approx(end.duration_s, abs=0.11)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("plain.mp4", {}),
        ("no-b-frames.mov", {"options": {"bf": "0"}}),
        ("open-gop.ts", {"options": {"x264-params": "open-gop=1:scenecut=0"}}),
        ("gradual-refresh.mp4", {"options": {"intra-refresh": "1", "sc_threshold": "0"}}),
        ("h265.mkv", {"codec": "libx265"}),
        ("ten-bit.mp4", {"pixels": "yuv420p10le"}),
        ("grey.mkv", {"codec": "ffv1", "pixels": "gray"}),
        ("jpeg.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("b-frames.avi", {}),
        ("vp9.webm", {"codec": "libvpx-vp9"}),
        ("flash.flv", {}),
        ("bare.h264", {"container": "h264"}),
        ("fragments.mp4", {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
        ("late-clock.ts", {"clock_s": 5000}),
        ("wrapping-clock.ts", {"clock_s": 2**33 / 90000 - 2}),
        ("left.mp4", {"rotation": 90}),
        ("upside-down.mp4", {"rotation": 180}),
        ("right.mp4", {"rotation": -90}),
        ("http:%03d [é] a=b.mp4", {}),
        ("wrong-suffix.txt", {"container": "mp4"}),
    ],
)
def test_every_form_of_a_video_gives_the_same_frames(tmp_path, name, form):
    numbers, duration_s = seen(videos.write(tmp_path / name, **form))
    assert numbers == pytest.approx(MIDDLES, abs=1)
    assert duration_s == 4


def test_frames_are_picked_by_time_when_the_rate_changes(tmp_path):
    path = videos.write(tmp_path / "a.mp4", keep=lambda time_s: time_s < 2 or round(time_s * 10) % 4 == 0)
    assert seen(path)[0] == [5, 15, 24, 32]


def test_one_frame_a_second_is_ordinary(tmp_path):
    assert seen(videos.write(tmp_path / "a.mp4", fps=1)) == ([0, 1, 2, 3], 4)


def test_a_single_frame_is_one_window(tmp_path):
    assert seen(videos.write(tmp_path / "a.mp4", seconds=0.1)) == ([0], 0.1)


def test_a_clock_that_starts_again_carries_the_trip_on(tmp_path):
    once = videos.write(tmp_path / "once.ts").read_bytes()
    (tmp_path / "twice.ts").write_bytes(once + once)
    assert seen(tmp_path / "twice.ts") == (MIDDLES * 2, 8)


def test_the_picture_may_change_size(tmp_path):
    first = videos.write(tmp_path / "1.ts", 2, options={"bf": "0"})
    second = videos.write(tmp_path / "2.ts", 2, draw=lambda i: videos.numbered(i + 20)[::2, ::2], clock_s=2)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert seen(first)[0] == pytest.approx(MIDDLES, abs=2)


def test_a_gap_is_unobserved(tmp_path):
    path = videos.write(tmp_path / "a.mp4", keep=lambda time_s: not 1 <= time_s < 3)
    assert seen(path) == ([5, "no_frames", "no_frames", 35], 4)


@pytest.mark.parametrize(
    ("name", "form"), [("a.mp4", {"muxing": {"movflags": "faststart"}}), ("a.mkv", {}), ("a.avi", {"codec": "mpeg4"})]
)
@pytest.mark.parametrize("padded", [False, True])
def test_what_a_cut_off_file_has_lost_is_unobserved(tmp_path, name, form, padded):
    whole = videos.write(tmp_path / name, 20, **form).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2].ljust(len(whole) * padded, b"\0"))
    numbers, duration_s = seen(tmp_path / name)
    assert (numbers[:4], duration_s) == (MIDDLES, 20)
    assert set(numbers[12:]) <= {"truncated", "damaged"}


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_damaged_picture_is_never_passed_on(tmp_path, codec):
    path = videos.write(tmp_path / "a.mp4", codec=codec, options={"bf": "0", "sc_threshold": "0"})
    with av.open(path) as source:
        packet = list(source.demux())[11]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    assert seen(path)[0] == [5, "damaged", 25, 35]


def test_overlapping_windows_take_their_frames_from_one_grid(tmp_path):
    feed = {"size": 48, "frames": 16, "step_s": 4 / 30}
    manifest = bundles.manifest(main=bundles.track(feeds={"wide": feed}))
    *clips, _ = cut([View(videos.write(tmp_path / "a.mp4", fps=30))], manifest, bundles.DETECTOR)
    numbers = [[videos.number_of(frame) for frame in clip.frames[Source("wide", "cabin")]] for clip in clips]
    assert np.diff(numbers[1]) == pytest.approx(4, abs=1)
    assert np.mean(numbers[1]) == pytest.approx(45, abs=2)
    assert numbers[1][-4:] == numbers[2][4:8]
    assert numbers[0][:5] == [numbers[0][0]] * 5, "the first frame stands in for the time before it"


def test_views_of_different_rates_and_lengths_line_up(tmp_path):
    fast, short = videos.write(tmp_path / "a.mp4", fps=30), videos.write(tmp_path / "b.mp4", 2, fps=5)
    *clips, end = cut([View(fast, "dash"), View(short, "rear")], bundles.manifest(), bundles.DETECTOR)
    numbers = [{source.view: videos.number_of(each[0]) for source, each in clip.frames.items()} for clip in clips]
    assert numbers == [{"dash": 15, "rear": 2}, {"dash": 45, "rear": 7}, {"dash": 75}, {"dash": 105}]
    assert end.duration_s == 4


def test_a_crop_is_taken_from_the_upright_picture(tmp_path):
    def draw(index):
        return np.hstack([videos.numbered(index + 100), videos.numbered(index)])

    path = videos.write(tmp_path / "a.mp4", draw=draw, rotation=90)
    assert seen(path, crop=Crop(0.5, 0, 1, 1))[0] == MIDDLES


def test_a_file_with_two_video_tracks_needs_a_choice(tmp_path):
    path = videos.write(tmp_path / "a.mp4", streams=2)
    with pytest.raises(InputError, match=r"0: h264 160x96, 1: h264 160x96.*--stream"):
        seen(path)
    assert seen(path, stream=1)[0] == MIDDLES


def test_a_missing_index_is_named(tmp_path):
    path = videos.write(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="index"):
        seen(path)


@pytest.mark.parametrize(
    "script",
    ["ffconcat version 1.0\nfile real.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.m3u8").write_text(script.format(videos.write(tmp_path / "real.ts")))
    with pytest.raises(InputError, match="not a video"):
        seen(tmp_path / "list.m3u8")


def test_a_video_longer_than_a_day_is_refused(tmp_path):
    path = videos.write(tmp_path / "a.mkv", 90_001, fps=1, keep=lambda time_s: time_s % 90_000 == 0)
    with pytest.raises(LimitError, match="24 hours"):
        seen(path)


def part(path, first, seconds=2, created=None, **form):
    return videos.write(path, seconds, draw=lambda index: videos.numbered(first + index), created=created, **form)


def test_consecutive_files_are_one_view(tmp_path):
    first, second = part(tmp_path / "1.mp4", 0, 1.7), part(tmp_path / "2.mkv", 17, 2.3)
    assert seen(first, later=(second,)) == (MIDDLES, 4)


@pytest.mark.parametrize(("created", "between"), [("10:00:02", 0), ("10:00:03", 0), ("10:00:00", 0), ("10:00:07", 5)])
def test_a_missing_file_between_two_is_a_gap(tmp_path, created, between):
    first, second = part(tmp_path / "1.mp4", 0, created="10:00:00"), part(tmp_path / "2.mp4", 20, created=created)
    assert seen(first, later=(second,))[0] == [5, 15, *["no_frames"] * between, 25, 35]


@pytest.mark.parametrize(
    ("suffix", "early", "late", "offset_s"),
    [
        ("mp4", {}, {}, 2),
        ("ts", {"clock_s": 700}, {"clock_s": 702}, None),
        ("mp4", {"created": "10:00:00"}, {"created": "10:00:02"}, None),
    ],
    ids=["offset", "timestamps", "creation times"],
)
def test_a_view_that_starts_later_lines_up(tmp_path, suffix, early, late, offset_s):
    dash, rear = part(tmp_path / f"a.{suffix}", 0, 4, **early), part(tmp_path / f"b.{suffix}", 20, 3, **late)
    *clips, _ = cut([View(dash, "dash"), View(rear, "rear", offset_s=offset_s)], bundles.manifest(), bundles.DETECTOR)
    numbers = [[videos.number_of(each[0]) for each in clip.frames.values()] for clip in clips]
    assert numbers == [[5], [15], [25, 25], [35, 35], [45]]


def test_views_whose_clocks_are_unrelated_start_together(tmp_path):
    dash, rear = part(tmp_path / "a.ts", 0, clock_s=700), part(tmp_path / "b.ts", 0, clock_s=5)
    *clips, _ = cut([View(dash, "dash"), View(rear, "rear")], bundles.manifest(), bundles.DETECTOR)
    assert [len(clip.frames) for clip in clips] == [2, 2]


def test_a_camera_that_is_mounted_askew_is_rotated_and_then_mirrored(tmp_path):
    path = videos.write(tmp_path / "a.mp4", draw=lambda index: np.rot90(videos.numbered(index)[:, ::-1]))
    assert seen(path, rotate=90, mirror=True)[0] == MIDDLES


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.ts", {}), ("a.mkv", {}), ("a.mp4", {}), ("a.flv", {}), ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"})],
)
def test_video_after_a_hole_in_the_file_is_read_and_keeps_its_time(tmp_path, name, form):
    def draw(index):  # Noise makes the hole larger than a demuxer will search by itself.
        return np.vstack(
            [videos.numbered(index)[:16], np.random.default_rng(index).integers(0, 255, (80, 160, 3), np.uint8)]
        )

    data = bytearray(videos.write(tmp_path / name, 20, draw=draw, options={"bf": "0"}, **form).read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    (tmp_path / name).write_bytes(data)
    numbers, duration_s = seen(tmp_path / name)
    assert (numbers[-3:], duration_s) == ([175, 185, 195], 20)
    assert {"no_frames", "damaged"} & set(numbers)


def test_one_wild_timestamp_does_not_move_the_rest(tmp_path):
    data = bytearray(videos.write(tmp_path / "a.flv", options={"bf": "0"}).read_bytes())
    with av.open(tmp_path / "a.flv") as source:
        data[list(source.demux())[12].pos + 4] = 0x7F  # The high byte of the tag's milliseconds.
    (tmp_path / "a.flv").write_bytes(data)
    assert seen(tmp_path / "a.flv") == (MIDDLES, 4)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_picture_past_the_limit_is_refused_by_its_size(tmp_path, name):
    path = videos.write(
        tmp_path / name, 0.1, draw=lambda _: np.zeros((4400, 8200, 3), np.uint8), options={"preset": "ultrafast"}
    )
    with pytest.raises(LimitError, match="8200x4400"):
        seen(path)


def large(index):
    return cv2.resize(videos.numbered(index), (960, 540), interpolation=cv2.INTER_NEAREST)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_key_frame_stands_in_for_a_large_frame_only_within_its_window_and_for_the_feed_that_asks(tmp_path, codec):
    """Key frames are 13 frames apart, and the middle of a window is its sixth frame."""
    every_13 = (
        {"x265-params": "log-level=none:keyint=13:min-keyint=13:scenecut=0"}
        if codec == "libx265"
        else {"g": "13", "x264-params": "scenecut=0"}
    )
    views = [View(videos.write(tmp_path / "a.mp4", 5, draw=large, codec=codec, options=every_13))]
    exact, quick = (bundles.track(feeds={"picture": {"size": 96, "prefer_key_frames": flag}}) for flag in (False, True))
    expected = {"exact": [5, 15, 25, 35, 45], "quick": [0, 13, 25, 35, 45]}
    for tracks in ({"quick": quick}, {"quick": quick, "exact": exact}, {"exact": exact, "quick": quick}):
        *clips, _ = cut(views, bundles.manifest(**tracks), bundles.DETECTOR)
        for name in tracks:
            taken = [frames[0] for clip in clips if clip.track == name for frames in clip.frames.values()]
            assert list(map(videos.number_of, taken)) == expected[name]
