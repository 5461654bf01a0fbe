import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinscope_core.errors import InputError
from cabinscope_core.results import Span
from cabinscope_core.tables import Row
from cabinscope_training.labels import Labelled, read_labels

HEADER = "recording,driver,label,start_s,end_s\n"
CLEAN = HEADER + "a,Ann,normal,0,61.5\na,Ann,phone_call,61.5,75\n"
EXPECTED = {"a": Labelled("Ann", [Span("normal", 0, 61.5), Span("phone_call", 61.5, 75)])}


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels([tmp_path / "labels.csv"])[""]

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".5", ",500"),
        CLEAN.replace(",75", ",7.5E+01"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Fleet labels, March\n\n" + CLEAN,
        "sep=,\n" + CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN + HEADER + "a,Ann,normal,0,61.5\n",
        "Label,End (s),Start (s),Driver,Recording,Note\nPhone Call,1:15,0:01:01.5,Ann,a,x\nNORMAL,61.5 s,0,ANN,A\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,Ann,eating,soon,90", "start_s 'soon' is not a time"),
        ("a,Ann,eating,-5,90", "is not a time"),
        ("a,Ann,eating,80,nan", "is not a time"),
        ("a,Ann,eating,1:75,200", "is not a time"),
        ('a,Ann,eating,80,"1,200"', "thousands or a fraction"),
        ("a,Ann,eating,80,5,90,5", "more cells than the header"),
        ("a,Ann,eating,90,80", "is not after the start"),
        ("a,Ann,,80,90", "label is empty"),
        ("a,Ann,eating,80", "end_s is empty"),
        ("a,Bob,eating,80,90", "is Bob here, but Ann"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(read, row, cause):
    with pytest.raises(InputError, match=rf"labels\.csv, line 5: .*{cause}"):
        read(f"Title\n{CLEAN}{row}\n")


def test_an_accent_is_the_same_however_it_is_stored(read):
    assert read(f"{HEADER}a,Ann,Te\u0301le\u0301phone,0,5\n")["a"].spans[0].label == "téléphone"


def test_a_file_that_is_no_label_file_gets_its_cause(read):
    with pytest.raises(InputError, match="no header with the columns recording, driver"):
        read("recording,label,start_s,end_s\na,normal,0,5\n")
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        read(CLEAN, "utf-16")


@given(st.integers(0, 10**6))
def test_every_spelling_of_a_time_agrees(tenths):
    minutes, seconds = divmod(tenths, 600)
    spellings = [
        f"{tenths / 10}",
        f"{minutes}:{seconds / 10:04.1f}",
        f"{minutes // 60}:{minutes % 60:02}:{seconds / 10}",
    ]
    assert [Row("", {"t": each}).seconds("t") for each in spellings] == pytest.approx([tenths / 10] * 3)


def test_ai_city_2022_numbers_its_classes_differently(read):
    labelled = read(
        "User ID,Filename,Camera View,Activity Type,Start Time,End Time,Label/Class ID,Appearance Block\n"
        "7,Dashboard_user_id_7_3,Dashboard,Distracted,0:00:00,0:00:08,NA,None\n"
        " , , Dashboard, Distracted,0:00:09,0:00:26,7,None\n"
        ",,Dashboard,Distracted,0:00:30,0:00:40,8,None\n"
        ",,Dashboard,Distracted,0:01:00,0:01:00,17,None\n"
        ",Rear_view_user_id_7_3,Rear_view,Distracted,0:00:10,0:00:26,7,None\n"
    )
    spans = [Span("grooming", 9, 26), Span("reaching_behind", 30, 40), Span("singing_or_dancing", 60, 61)]
    assert labelled == {"7_3": Labelled("7", spans)}


def test_all_of_ai_citys_own_files_are_read(eval_data):
    paths = sorted((eval_data / "label-files").iterdir())
    assert len(paths) == 6
    for path in paths:
        first, second = read_labels([path])[""].values()
        assert len(first.spans) >= 16 <= len(second.spans)


def test_an_ai_city_file_agrees_with_the_same_labels_in_our_format(eval_data):
    theirs = read_labels([eval_data / "label-files" / "2024_user_id_20090.csv"])[""]["20090_5"]
    ours = read_labels([eval_data / "scores" / "labels.csv"])[""]["20090_5"]
    assert [span for span in theirs.spans if span.label != "normal"] == ours.spans
