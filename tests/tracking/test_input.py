"""Whatever a detector hands over."""

import logging
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack.tracking import LOOKBACK, Tracker
from tests.tracking.crowds import box, street

TWO = [box(0), box(300)]


@pytest.mark.parametrize("empty", [[], (), np.zeros(0), np.zeros((0, 4))])
def test_empty_frames_work_and_time_passes(empty):
    tracker = Tracker(fps=10)
    assert tracker.update(empty, []).boxes.shape == (0, 4)
    assert tracker.update([box(0)], [0.9]).ids.tolist() == [1]
    for _ in range(60):
        tracks = tracker.update(empty, [], [], [])
    assert len(tracks) == 0
    assert tracker.update([box(0)], [0.9]).ids.tolist() == [2]


@pytest.mark.parametrize(
    ("bad", "score", "kind"),
    [
        ([np.nan, 0, 9, 9], 0.9, 0),
        ([0, 0, np.inf, np.inf], 0.9, 0),
        ([5, 5, 5, 9], 0.9, 0),
        ([9, 9, 0, 0], 0.9, 0),
        ([0, 0, 1e30, 1e30], 0.9, 0),
        (box(600), np.nan, 0),
        (box(600), 0.9, np.nan),
    ],
)
def test_a_bad_row_is_left_out_and_reported(bad, score, kind, caplog):
    tracker = Tracker()
    with caplog.at_level(logging.WARNING, "edgetrack"):
        for _ in range(30):
            tracks = tracker.update([TWO[0], bad, TWO[1]], [0.9, score, 0.9], [3, kind, 4], np.eye(3))
    assert (tracks.ids.tolist(), tracks.rows.tolist(), tracks.classes.tolist()) == ([1, 2], [0, 2], [3, 4])
    assert len(caplog.records) == 2
    assert "rows [1]" in caplog.text


@pytest.mark.parametrize(
    "extra",
    [
        {"features": [[np.nan, 1], [0, 1]]},
        {"camera_motion": np.full((2, 3), np.nan)},
        {"camera_motion": np.zeros((2, 3))},
    ],
)
def test_broken_extras_are_ignored_and_reported(extra, caplog):
    tracker = Tracker()
    for _ in range(5):
        tracks = tracker.update(TWO, [0.9, 0.9], **extra)
    assert tracks.ids.tolist() == [1, 2]
    np.testing.assert_allclose(tracks.boxes, TWO, atol=0.01)
    assert "ignored" in caplog.text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("boxes", [0, 0, 5, 5]),
        ("boxes", np.zeros((2, 5))),
        ("boxes", None),
        ("scores", [0.9]),
        ("scores", [[0.9], [0.9]]),
        ("classes", [1, 2, 3]),
        ("classes", ["car", "bus"]),
        ("features", np.ones(2)),
        ("features", np.ones((3, 8))),
        ("features", np.ones((2, 9))),
        ("camera_motion", np.eye(2)),
        ("time", float("nan")),
    ],
)
def test_a_wrong_argument_is_named_and_harms_nothing(name, value):
    tracker, good = Tracker(), {"boxes": TWO, "scores": [0.9, 0.9], "features": np.eye(2, 8)}
    tracker.update(**good)
    with pytest.raises(ValueError, match=name):
        tracker.update(**good | {name: value})
    assert tracker.update(**good).ids.tolist() == [1, 2]


@pytest.mark.parametrize("option", [{"fps": 0}, {"fps": float("nan")}, {"memory": -1}, {"memory": 1.5}])
def test_a_wrong_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        Tracker(**option)


def test_inputs_are_only_read_and_outputs_are_the_callers():
    careful, careless = Tracker(), Tracker()
    for shot in street(seconds=1):
        given = [a.astype(np.float32) for a in (shot.boxes, shot.scores, shot.walkers % 2, shot.features)]
        copies = [a.copy() for a in given]
        for array in given:
            array.flags.writeable = False
        expected, tracks = careful.update(*given), careless.update(*copies)
        for name in ("ids", "boxes", "scores", "classes", "rows"):
            np.testing.assert_array_equal(getattr(tracks, name), getattr(expected, name))
            getattr(tracks, name)[:] = 7
        for array in copies:
            array[:] = 7


def test_tracking_loads_nothing_heavy():
    code = """
import sys
from edgetrack.tracking import DEFAULT_MEMORY
assert "numpy" not in sys.modules
from edgetrack import Tracker
tracker = Tracker()
for x in range(5):
    tracker.update([[x, 0, 50, 50], [x + 5, 0, 55, 50]], [0.9, 0.9])
assert not {"cv2", "torch", "openvino", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


wild = st.one_of(st.floats(width=32), st.floats(-50, 50), st.sampled_from([0, 1e-5, 10, 9e8, -9e8]))
rows = st.one_of(
    st.tuples(wild, wild, wild, wild, wild),
    st.tuples(st.floats(0, 20), st.floats(0, 20), st.floats(21, 60), st.floats(21, 60), st.floats(0, 1)),
)
updates = st.tuples(st.lists(rows, max_size=5), st.floats(-1e-3, 1) | st.floats(-1e9, 1e9), wild, st.integers(1, 4))


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(updates, max_size=10))
def test_any_input_gives_sound_tracks(frames):
    tracker, now, highest = Tracker(), 0.0, 0
    for given_rows, step, jump, repeats in frames:
        table = np.reshape(given_rows, (-1, 5))
        for _ in range(repeats):
            now += step
            camera = [[1, 0, jump], [0, 1, 0]] if repeats == 2 else None
            tracks = tracker.update(table[:, :4], table[:, 4], np.arange(len(table)) % 2, table, now, camera)
            assert np.isfinite(tracks.boxes).all()
            assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
            assert (np.diff(tracks.ids, prepend=0) > 0).all()
            new = tracks.ids[tracks.ids > highest].tolist()
            assert new == list(range(highest + 1, highest + 1 + len(new)))
            highest += len(new)
            used = tracks.rows[tracks.rows >= 0].tolist()
            assert len(set(used)) == len(used)
            assert all(1 <= ago <= LOOKBACK and set(past.ids) <= set(new) for ago, past in tracker.earlier())
            if repeats == 3:
                tracker.guide(tracks.ids, tracks.boxes + jump)
