import math

import pytest

from cabinscope_core.errors import InputError
from cabinscope_training.datasets import Dataset


def dataset(folder, rows, *videos):
    (folder / "labels.csv").write_text("\n".join(["recording,driver,label,start_s,end_s", *rows]))
    for name in videos:
        (folder / name).touch()
    return Dataset.open(folder)


def views(data):
    return {recording.name: [view.name for view in recording.views] for recording in data.recordings}


def test_videos_are_found_by_name_and_view(tmp_path):
    rows = [f"{name},x,eating,0,1" for name in ("a", "b", "c.1", "13522_5")]
    names = ("A.MP4", "b.dash.mkv", "b.Rear.mp4", "c.1.mp4", "other.mp4", "Rear_view_user_id_13522_NoAudio_5.MP4")
    expected = {"13522_5": ["rear"], "a": ["cabin"], "b": ["rear", "dash"], "c.1": ["cabin"]}
    assert views(dataset(tmp_path, rows, *names)) == expected


def test_a_recording_with_no_video_is_named(tmp_path):
    with pytest.raises(InputError, match="no video for the recording b"):
        dataset(tmp_path, ["a,x,eating,0,1", "b,x,eating,0,1"], "a.mp4")


def test_time_between_rows_is_normal_only_if_no_row_is(tmp_path):
    (filled,) = dataset(tmp_path, ["a,x,eating,5,9"], "a.mp4").recordings
    assert filled.spans == (("normal", 0, 5), ("eating", 5, 9), ("normal", 9, math.inf))
    (sparse,) = dataset(tmp_path, ["a,x,eating,5,9", "a,x,normal,20,30"]).recordings
    assert sparse.spans == (("eating", 5, 9), ("normal", 20, 30))


def test_folds_hold_each_driver_out_once_with_all_their_recordings(tmp_path):
    data = dataset(tmp_path, [f"r{i},d{i % 7},eating,0,1" for i in range(20)], *(f"r{i}.mp4" for i in range(20)))
    folds = [data.held_out([], f"{k}/3") for k in (1, 2, 3)]
    assert sorted(driver for fold in folds for driver in fold) == data.drivers
    assert not {each.driver for each in data.without(folds[0]).recordings} & set(folds[0])
    with pytest.raises(InputError, match="no driver d9"):
        data.held_out(["d9"], None)


def test_an_activity_inside_a_longer_row_is_cut_out_of_it(tmp_path):
    (recording,) = dataset(tmp_path, ["a,x,eating,5,9", "a,x,normal,0,60", "a,x,yawning,8,12"], "a.mp4").recordings
    assert sorted(recording.disjoint_spans()) == [
        ("eating", 5, 8),
        ("normal", 0, 5),
        ("normal", 12, 60),
        ("yawning", 8, 12),
    ]


TRACKS = """recording,driver,Track,label,start_s,end_s
a,d,starter,smoking,2,4
a,d,Seat Belt,no_seat_belt,0,6
a,d,seat_belt,normal,6,9
b,e,seat_belt,normal,0,9
"""


def with_tracks(folder, text, *tracks):
    (folder / "labels.csv").write_text(text)
    return {
        recording.name: recording.spans for recording in Dataset.open(folder, videos=False, tracks=tracks).recordings
    }


def test_each_track_has_its_own_rows_and_its_own_unlabelled_time(tmp_path):
    assert with_tracks(tmp_path, TRACKS, "other", "starter") == {"a": (("smoking", 2, 4),)}
    assert with_tracks(tmp_path, TRACKS, "seat_belt") == {
        "a": (("no_seat_belt", 0, 6), ("normal", 6, 9)),
        "b": (("normal", 0, 9),),
    }


def test_a_lone_track_is_read_whatever_its_name(tmp_path):
    assert list(with_tracks(tmp_path, TRACKS.replace("a,d,starter,smoking,2,4\n", ""), "distraction")) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TRACKS, "have the tracks seat_belt, starter; choose one with --track"),
        (TRACKS + "b,e,,eating,1,2", "line 6: track is empty"),
    ],
)
def test_tracks_are_never_mixed_or_guessed(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        with_tracks(tmp_path, text)
