"""What appearance adds."""

import pickle

import numpy as np
import pytest

from edgetrack.tracking import DEFAULT_MEMORY, Tracker
from edgetrack.tracking.memory import Looks, Memory
from tests.tracking.crowds import box, street

RED, BLUE, GREEN = np.eye(3, 16)


def id_after_absence(seconds, place, looks, memory=DEFAULT_MEMORY, offset=0.0, kind=0):
    """Red stands beside Blue, and leaves. Which ID has whoever turns up later?"""
    tracker, rng = Tracker(fps=10, memory=memory), np.random.default_rng(0)

    def show(boxes, features, classes):
        noisy = np.array(features) + rng.normal(0, 0.03, (len(boxes), 16)) + offset
        return tracker.update(boxes, [0.9] * len(boxes), classes, noisy)

    for _ in range(30):
        show([box(0), box(2000)], [RED, BLUE], [0, 0])
    for _ in range(10 * seconds):
        show([box(2000)], [BLUE], [0])
    for _ in range(3):
        tracks = show([box(place), box(2000)], [looks, BLUE], [kind, 0])
    return tracks.ids[tracks.rows == 0].item()


@pytest.mark.parametrize("offset", [0, 0.4])  # with the offset, even strangers have a cosine of 0.8
@pytest.mark.parametrize(("seconds", "place"), [(2, 900), (6, 30), (8, 900)])
def test_one_who_comes_back_gets_the_old_id_and_a_stranger_does_not(seconds, place, offset):
    assert id_after_absence(seconds, place, RED, offset=offset) == 1
    assert id_after_absence(seconds, place, GREEN, offset=offset) == 3


def test_recall_has_limits():
    assert id_after_absence(6, 30, RED, memory=1) == 1
    assert id_after_absence(6, 30, RED, memory=0) == 3
    assert id_after_absence(6, 30, RED, kind=2) == 3
    assert id_after_absence(40, 30, RED) == 3


@pytest.mark.parametrize(("memory", "rows"), [(DEFAULT_MEMORY, [0, 1]), (0, [1, 0])])
def test_appearance_tells_a_meeting_from_a_crossing(memory, rows):
    tracker = Tracker(fps=5, memory=memory)
    for frame in range(41):
        apart = 8 * abs(frame - 30)  # they meet unseen, and each turns back
        if apart > 20:
            tracks = tracker.update([box(-apart), box(apart)], [0.9, 0.9], features=[RED, BLUE])
        else:
            tracker.update([], [])
    assert (tracks.ids.tolist(), tracks.rows.tolist()) == ([1, 2], rows)


def test_the_memory_is_the_mean_of_the_last_clear_features():
    memory, track = Memory(2, 16, tracks=1), np.array([0])
    for feature, clarity in [(GREEN, 1), (RED, 1), (BLUE, 1), (GREEN, 0.4)]:
        memory.remember(track, Looks(np.float32([feature]), np.array([clarity])), track)
    np.testing.assert_allclose(memory.means(track), [(RED + BLUE) / 2**0.5], atol=1e-6)


def test_a_crop_hidden_by_another_is_not_remembered():
    tracker = Tracker(fps=10)
    for frame in range(60):
        # Blue walks up to Red and stays in front, so that Red's crop shows Blue.
        x = max(100 - 5 * frame, 10)
        tracker.update([box(0), box(x, 105, 44, 110)], [0.9, 0.9], features=[RED if x > 20 else BLUE, BLUE])
    for _ in range(50):
        tracker.update([], [])
    assert tracker.update([box(0)], [0.9], features=[RED]).ids.tolist() == [1]


@pytest.mark.parametrize("updates", [1500, pytest.param(1_000_000, marks=pytest.mark.soak)])
def test_memory_stays_flat_while_objects_come_and_go(updates):
    tracker, shots, sizes = Tracker(fps=5), street(walkers=4, seconds=3, fps=5), []
    for number in range(updates):
        lap, shot = number // len(shots), shots[number % len(shots)]
        classes = np.full(len(shot.scores), lap)  # each lap is new objects, of a new class
        tracks = tracker.update(shot.boxes + 3000 * (lap % 7), shot.scores, classes, shot.features)
        if (number + 1) % (updates // 5) == 0:
            sizes.append(len(pickle.dumps(tracker)))  # all that it holds
    assert tracks.ids.max() > updates / 10
    assert sizes[-1] < sizes[0] + 10_000
