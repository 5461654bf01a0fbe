"""A reviewer must see the very frames that a segment's times stand for."""

import random

import av
import pytest

from cabinscope import Camera, View
from cabinscope_core.codec import pack
from cabinscope_core.database import Database
from cabinscope_core.storage import Storage
from cabinscope_ingest.cutting import cut
from cabinscope_ingest.footage import Footage
from cabinscope_ingest.pieces import PieceWriter
from cabinscope_ingest.reading import packets_of
from cabinscope_ingest.video import open_video
from tests.support import bundles, stored, videos


def shown(settings, trip, view, start_s, end_s):
    with Database(settings).reading() as db:
        footage = Footage(db, Storage(settings, "videos"), trip)
    return [
        None if each is None else videos.number_of(each) for each in footage.pictures(view, start_s, end_s, 10, 160)
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"codec": "libx265"}),
        ("a.mp4", {"options": {"g": "250", "sc_threshold": "0"}}),
        ("a.mp4", {"rotation": 90}),
        ("a.mp4", {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", {"clock_s": 500}),
        ("a.webm", {"codec": "libvpx", "options": {"deadline": "realtime"}}),
        ("a.ts", {"clock_s": 500}),
        ("a.avi", {}),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("a.h264", {"container": "h264"}),
    ],
    ids=str,
)
def test_any_stretch_of_consecutive_files_shows_the_frames_of_its_time(settings, tmp_path, name, options):
    first = videos.write(tmp_path / f"1{name}", 30, **options)
    second = videos.write(tmp_path / f"2{name}", 10, draw=lambda index: videos.numbered(300 + index), **options)
    trip = stored.trip(settings, [View(first, later=(second,))])
    for start in (0, 17, 32, 295, 395, *random.Random(0).sample(range(390), 5)):
        expected = [index if index < 400 else None for index in range(start, start + 10)]
        assert shown(settings, trip, "cabin", start / 10, start / 10 + 1) == expected


def test_a_gap_and_a_view_that_starts_late_show_nothing(settings, tmp_path):
    video = videos.write(tmp_path / "a.mp4", 20, keep=lambda time_s: not 8 <= time_s < 12)
    trip = stored.trip(settings, [View(video, "dash", offset_s=0), View(video, "rear", offset_s=3)])
    assert (
        shown(settings, trip, "dash", 11.8, 12.2) == shown(settings, trip, "rear", 14.8, 15.2) == [None, None, 120, 121]
    )
    assert shown(settings, trip, "rear", 2.9, 3.1) == [None, 0]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.ts", "libx265")])
def test_live_pieces_hold_the_cameras_own_packets_and_play_as_one(settings, tmp_path, name, codec):
    trip = stored.trip(settings, [Camera("rtsp://camera")])
    folder = Storage(settings, "videos").folder / trip.trip_id
    options = {"x265-params": "log-level=none:keyint=10:open-gop=0"} if codec == "libx265" else {}
    with open_video(videos.write(tmp_path / name, 8, codec=codec, options=options, clock_s=50)) as video:
        writer = PieceWriter(folder, "cabin", video, lambda: 10 - video.start_s)
        sent = [bytes(packet) for packet in writer.passing(packets_of(video))]
        writer.flush()
    kept = []
    for path in sorted(folder.iterdir()):
        with av.open(path) as container:
            kept += [bytes(packet) for packet in container.demux() if packet.size]
    assert (kept, len(list(folder.iterdir()))) == (sent, 4)
    assert shown(settings, trip, "cabin", 9.8, 18.2) == [None, None, *range(80), None, None]


def test_a_trip_cut_from_the_middle_gives_the_same_clips(tmp_path):
    views = [View(videos.write(tmp_path / "a.mp4", 20))]
    manifest = bundles.manifest(main=bundles.track(feeds={"clip": {"size": 32, "frames": 8, "step_s": 0.5}}))
    whole, late = (
        [pack(clip) for clip in list(cut(views, manifest, bundles.DETECTOR, from_s=each))[:-1]] for each in (0, 12.2)
    )
    assert late == whole[12:]
