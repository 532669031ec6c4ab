"""Who keeps which ID, from boxes alone."""

import numpy as np
import pytest

from edgetrack.tracking import LOOKBACK, Tracker
from tests.tracking.crowds import box, street

CAR, TRUCK, PERSON = 2, 7, 0


def ids_by_row(tracks):
    seen = tracks.rows >= 0
    return tracks.ids[seen][tracks.rows[seen].argsort()].tolist()


def test_each_tracker_counts_for_itself():
    first = Tracker()
    first.update([box(0), box(300)], [0.9, 0.9])
    assert Tracker().update([box(0)], [0.9]).ids.tolist() == [1]
    assert first.update([box(0), box(300), box(600)], [0.9] * 3).ids.tolist() == [1, 2, 3]


def test_false_alarms_use_up_no_ids():
    tracker = Tracker()
    for frame in range(40):
        assert tracker.update([box(0), box(1000 + 900 * frame)], [0.95, 0.25]).ids.tolist() == [1]
    assert tracker.update([box(0), box(300)], [0.95, 0.95]).ids.tolist() == [1, 2]


def test_rows_lead_back_to_the_detections():
    tracker = Tracker()
    for shot in street(seconds=2):
        tracks = tracker.update(shot.boxes, shot.scores)
        seen = tracks.rows >= 0
        np.testing.assert_allclose(tracks.scores[seen], shot.scores[tracks.rows[seen]], rtol=1e-6)
        assert np.median(abs(tracks.boxes[seen] - shot.boxes[tracks.rows[seen]])) < 3


def test_a_track_confirmed_late_gives_its_earlier_sightings():
    tracker, filled = Tracker(), {}
    for frame, score in enumerate([0.4, 0.4, 0.95, 0.95]):
        tracks = tracker.update([box(500), box(2 * frame)], [0.95, score])
        filled |= {frame: "online"} if 2 in tracks.ids else {}
        for ago, past in tracker.earlier():
            assert 1 <= ago <= LOOKBACK
            assert (past.ids.tolist(), past.rows.tolist()) == ([2], [1])
            np.testing.assert_allclose(past.boxes, [box(2 * (frame - ago))], atol=1e-3)
            assert filled.setdefault(frame - ago, "earlier") == "earlier"
    assert sorted(filled) == [0, 1, 2, 3]
    assert filled[0] == "earlier"


@pytest.mark.parametrize("score", [0.3, 0.45, 0.7, 1, 87])
def test_any_level_of_scores_is_tracked(score):
    tracker = Tracker()
    for frame in range(15):
        tracks = tracker.update([box(2 * frame), box(400 - 2 * frame)], [score, score])
    assert tracks.ids.tolist() == [1, 2]


@pytest.mark.parametrize("fps", [2, 6, 30])
def test_a_steady_object_shows_though_it_scores_half_of_its_neighbour(fps):
    tracker = Tracker(fps=fps)
    for frame in range(10 * fps):
        tracks = tracker.update([box(2000), box(60 * frame / fps)], [1, 0.5])
        assert frame < fps or tracks.ids.tolist() == [1, 2]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_still_box_is_reported_as_given_at_any_scale(scale):
    tracker, boxes = Tracker(), np.array([box(50)]) * scale
    for _ in range(300):
        tracks = tracker.update(boxes, [0.9])
        assert tracks.ids.tolist() == [1]
    np.testing.assert_allclose(tracks.boxes, boxes, rtol=1e-4)


@pytest.mark.parametrize("fps", [1, 2, 5, 30, 120])
def test_walkers_who_cross_keep_their_ids_at_any_frame_rate(fps):
    tracker = Tracker(fps=fps)
    for time in np.arange(0, 7, 1 / fps):
        tracks = tracker.update([box(50 * time), box(330 - 50 * time, 120, 44, 110)], [0.9, 0.9])
    assert ids_by_row(tracks) == [1, 2]


@pytest.mark.parametrize("direction", [(1, 0), (0, -1), (-0.7, 0.7)])
def test_an_object_that_outruns_its_own_box_is_followed(direction):
    tracker = Tracker(fps=10)
    for frame in range(20):
        tracks = tracker.update([box(*np.multiply(direction, 45 * frame), 40, 40)], [0.9])
    assert tracks.ids.tolist() == [1]


def test_timestamps_carry_tracks_over_dropped_frames():
    tracker = Tracker(fps=30)
    for frame in [*range(30), *range(44, 50), *range(64, 70)]:
        # After each drop, the one behind stands where the one ahead was last seen.
        tracks = tracker.update([box(6 * frame), box(90 + 6 * frame)], [0.9, 0.9], time=1.7e9 + frame / 30)
        assert ids_by_row(tracks) == [1, 2]


def test_a_long_pause_ends_tracks_but_a_clock_that_runs_back_does_not():
    tracker = Tracker()
    assert [tracker.update([box(0)], [0.9], time=t).ids.tolist() for t in (5, 5, 1, 600)] == [[1], [1], [1], [2]]


def test_a_hidden_walker_coasts_briefly_and_comes_back():
    tracker = Tracker()
    for frame in range(100):
        hidden = 40 <= frame < 80
        tracks = tracker.update([] if hidden else [box(3 * frame)], [] if hidden else [0.9])
        if hidden:
            assert tracks.rows.tolist() in ([[], [-1]] if frame < 45 else [[]])
    assert tracks.ids.tolist() == [1]


def test_camera_motion_carries_tracks_through_a_jerk():
    tracker, row = Tracker(), np.array([box(100 * k) for k in range(4)])
    for _ in range(10):
        tracker.update(row, [0.9] * 4)
    tracks = tracker.update(np.add(row, [100, 0, 100, 0]), [0.9] * 4, camera_motion=[[1, 0, 100], [0, 1, 0]])
    assert ids_by_row(tracks) == [1, 2, 3, 4]


def test_a_guide_settles_what_motion_cannot():
    tracker, before, after = Tracker(fps=3), [box(0), box(70)], [box(60), box(10)]
    tracks = tracker.update(before, [0.9, 0.9])
    tracker.guide([*tracks.ids, 99], [*after, box(0)])  # an ID that is gone is passed over
    assert ids_by_row(tracker.update(after, [0.9, 0.9])) == [1, 2]
    with pytest.raises(ValueError, match="ids"):
        tracker.guide([1], after)


def test_a_car_that_flips_to_truck_keeps_its_id_and_its_best_vote():
    tracker = Tracker()
    for frame, kind in enumerate([TRUCK, CAR, CAR, CAR, 5, TRUCK, CAR, 67, 8, 9, CAR, TRUCK]):
        tracks = tracker.update([box(4 * frame, 100, 120, 80)], [0.9], [kind])
        assert tracks.ids.tolist() == [1]
    assert tracks.classes.tolist() == [CAR]


@pytest.mark.parametrize("person", [box(40, 95, 36, 90), box(20, 100, 70, 80)])
def test_a_person_never_takes_a_cars_id(person):
    tracker = Tracker()
    for _ in range(10):
        tracker.update([box(0, 100, 120, 80)], [0.9], [CAR])
    for _ in range(10):
        tracks = tracker.update([person], [0.9], [PERSON])
        assert 1 not in ids_by_row(tracks)
    assert tracks.classes[tracks.ids == 2].tolist() == [PERSON]
