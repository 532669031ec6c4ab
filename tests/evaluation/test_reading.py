import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation import read_detections, read_results, read_truth, table

PLAIN = "1,7,10.5,20,30,40\n2,7,11.5,20,30,40\n"
ROWS = [[1, 7, 10.5, 20, 30, 40], [2, 7, 11.5, 20, 30, 40]]
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height\n"
OUR_HEADER = "frame,time,id,class,score,x1,y1,x2,y2\n"
SPELLINGS = {
    "plain": PLAIN,
    "spaces": PLAIN.replace(",", "   "),
    "tabs": PLAIN.replace(",", "\t"),
    "comma and space": PLAIN.replace(",", ", "),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "header": HEADER + PLAIN,
    "title": "Run 3 of 5, 2024\n\n" + HEADER + PLAIN,
    "title and no header": "2024 results\n" + PLAIN,
    "comments": "# <frame>, <id>, <bb_left>, <bb_top>, <bb_width>, <bb_height>\n" + PLAIN + "# end\n",
    "blank lines": "\n" + PLAIN.replace("\n", "\n  \n,,,,,\n"),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "no last newline": PLAIN.strip(),
    "float frames": "1.0,7.000,10.5,20,30,40\n2.000000e+00,7,11.5,20,30,40\n",
    "quoted": re.sub(r"[\d.]+", r'"\g<0>"', PLAIN),
    "trailing delimiter": PLAIN.replace("\n", ",\n"),
    "seven columns": PLAIN.replace("\n", ",1\n"),
    "nine columns": PLAIN.replace("\n", ",1,-1,-1\n"),
    "ten columns": "frame,id,left,top,w,h,conf,x,y,z\n" + PLAIN.replace("\n", ",1,-1,-1,-1\n"),
    "ground positions": PLAIN.replace("\n", ",1,-4.2,0.5,0\n"),
    "columns moved": "ID,Frame,W,H,X,Y\n7,1,30,40,10.5,20\n7,2,30,40,11.5,20\n",
    "corners": "frame,id,x1,y1,x2,y2\n1,7,10.5,20,40.5,60\n2,7,11.5,20,41.5,60\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "boxes.txt"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_boxes(saved, spelling):
    path = saved(SPELLINGS[spelling])
    assert read_results(path).tolist() == ROWS
    assert read_truth(path).tolist() == [[*row, 1, 1, -1] for row in ROWS]
    detections = read_detections(path)
    assert detections.boxes.tolist() == [[10.5, 20, 40.5, 60], [11.5, 20, 41.5, 60]]
    assert (detections.scores.tolist(), detections.names, detections.times) == ([1, 1], ("object",), None)


@pytest.mark.parametrize("header", ["", HEADER.strip() + ",not_ignored,kind,seen\n"])
def test_truth_keeps_its_flag_class_and_visibility(saved, header):
    assert read_truth(saved(header + "1,7,1,2,3,4,0,8,0.25\n")).tolist() == [[1, 7, 1, 2, 3, 4, 0, 8, 0.25]]


@pytest.mark.parametrize("text", ["", "\n\n", HEADER, OUR_HEADER])
def test_a_file_may_have_no_boxes(saved, text):
    assert read_results(saved(text)).shape == (0, 6)
    assert read_truth(saved(text)).shape == (0, 9)
    assert read_detections(saved(text)).boxes.shape == (0, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + PLAIN + "\n1,7,0,0,5,5\n", "line 5: ID 7 is already in frame 1, on line 2"),
        ("1,-1,0,0,5,5\n1,-1,9,0,5,5\n", "look like detections"),
        (PLAIN + "11,7,0,0,5,5\n", "line 3: frame 11 is past the sequence's end, frame 10"),
        (PLAIN + "0,7,0,0,5,5\n", "line 3: the frame is 0"),
        (PLAIN + "2.5,7,0,0,5,5\n", "line 3: the frame is 2.5, not a whole number"),
        (PLAIN + "3,1e19,0,0,5,5\n", "line 3: the id is 1e+19, which is too large"),
        (PLAIN + "3,7,nan,0,5,5\n", "line 3: the left is nan"),
        (PLAIN + "3,7,0,0,1e300,5\n", "line 3: the width is 1e+300"),
        (PLAIN + "3,7,0,0\n", "line 3: there are 4 columns, but line 1 has 6"),
        ("3,7,n/a,?,5,5\n" + PLAIN, "line 1: the left is 'n/a', not a number"),
        ("1,7,0,0,5\n", "line 1: there are only 5 columns"),
        ("1;7;1.055;0;5;5\n2;7;990;0;5;5\n", "line 1: the left is 1.055, which may be in thousands"),
        ("frame,x1,y1,x2,y2\n1,0,0,5,5\n", "line 2: there is no id"),
        ("id,frame,a,b,c,d\n" + PLAIN, "line 2: the header above does not name"),
        ("frame,id,cx,cy,w,h\n" + PLAIN, "line 2: the header above gives centres"),
        (OUR_HEADER + PLAIN, "line 2: there are 6 columns, fewer than the header names"),
        ("Traceback (most recent call last):\n", "holds text but no boxes"),
        (PLAIN.encode("utf-16"), "is not UTF-8 text"),
        ("1,7,0,0,5,5,1,0,1\n", "line 1: class 0 is not one of MOTChallenge's"),
        ("".join(f"1,{identity},0,0,5,5\n" for identity in range(5001)), "frame 1 has more than 5000 boxes"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_errors_name_the_file_the_line_and_a_cure(saved, text, message):
    path = saved(text)
    with pytest.raises(EdgetrackError, match=re.escape(message)) as error:
        read_truth(path, length=10)
    cause, cure = str(error.value).split("\n")
    assert cause.startswith(str(path))
    assert cure


def test_a_file_over_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 10)
    with pytest.raises(EdgetrackError, match="is larger than"):
        read_results(saved(PLAIN))


def test_motchallenge_detections_are_sorted_and_may_share_an_id(saved):
    found = read_detections(saved("9000000000000,-1,1,2,3,4,0.5\n2,-1,5,6,7,8,0.25\n2,-1,0,0,1,1,0.75\n"))
    assert found.frames.tolist() == [2, 2, 9_000_000_000_000]
    assert found.boxes.tolist() == [[5, 6, 12, 14], [0, 0, 1, 1], [1, 2, 4, 6]]
    assert found.scores.tolist() == [0.25, 0.75, 0.5]
    assert found.classes.tolist() == [0, 0, 0]


def test_our_own_csv_keeps_its_names_and_times(saved):
    rows = '2,0.5,1,"light; red, ""big""",0.5,1,2,3,4\n1,0.0,1,\'=sum,0.25,5,6,7,8\n1,0.0,2,\'tis café,1,5,6,7,8\n'
    found = read_detections(saved(OUR_HEADER + rows))
    assert [found.names[index] for index in found.classes] == ["=sum", "'tis café", 'light; red, "big"']
    assert found.times.tolist() == [0, 0, 0.5]
    assert found.scores.tolist() == [0.25, 1, 0.5]
    assert found.boxes[-1].tolist() == [1, 2, 3, 4]


def test_our_csv_needs_only_a_frame_and_corners_in_any_order(saved):
    found = read_detections(saved("Y2,X2,Frame,Y1,X1\n4,3,1,2,1\n"))
    assert (found.boxes.tolist(), found.scores.tolist(), found.times) == ([[1, 2, 3, 4]], [1], None)


def test_time_may_not_run_backwards(saved):
    with pytest.raises(EdgetrackError, match="line 3: the time is 1, earlier"):
        read_detections(saved(OUR_HEADER + "1,2,1,car,1,0,0,5,5\n2,1,1,car,1,0,0,5,5\n"))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    text=st.sampled_from([*SPELLINGS.values(), OUR_HEADER + "1,0,1,car,1,0,0,5,5\n"]),
    place=st.integers(0, 90),
    cut=st.integers(0, 8),
    junk=st.text(',;\t \n\r"#.-e09x\0', max_size=4),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, text, place, cut, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_bytes((text[:place] + junk + text[place + cut :]).encode())
    with contextlib.suppress(EdgetrackError):
        assert np.isfinite(read_truth(path)).all()
    with contextlib.suppress(EdgetrackError):
        assert np.isfinite(read_detections(path).boxes).all()
