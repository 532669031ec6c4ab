import tracemalloc

import numpy as np
import pytest

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation import Scores, overlaps, score_sequence
from edgetrack.evaluation.breakdown import Breakdown, Switch
from edgetrack.evaluation.comparison import Comparison
from tests.evaluation.scenes import crowd, walk


def test_a_track_that_breaks_halfway():
    scores = score_sequence(walk(1, range(1, 11)), walk(5, range(1, 6)) + walk(6, range(6, 11)))
    expected = {"HOTA": 100 * 0.5**0.5, "DetA": 100, "AssA": 50, "MOTA": 90, "IDF1": 50, "FP": 0, "FN": 0, "IDsw": 1}
    assert scores.as_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "kind", "false_positives"),
    [("MOT17-02", 7, 0), ("MOT17-02", 3, 4), ("MOT17-02", 6, 4), ("MOT20-01", 6, 0)],
)
def test_following_a_distractor_is_forgiven(name, kind, false_positives):
    person, other = walk(1, range(1, 5)), walk(2, range(1, 5), left=300)
    truth = [[*row, 1, 1] for row in person] + [[*row, 0, kind] for row in other]
    scores = score_sequence(truth, person + other, name)
    assert (scores.fp, scores.fn) == (false_positives, 0)


def test_huge_sparse_ids_and_frames_change_nothing_and_take_no_memory():
    truth, results = crowd(np.random.default_rng(1), 30, 1)
    expected = score_sequence(truth, results).as_dict()
    for table in (truth, results):
        table[:, :2] *= 10**13
    tracemalloc.start()
    found = score_sequence(truth, results).as_dict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(expected)
    assert peak < 5_000_000


def test_a_new_id_for_every_box_needs_no_table_of_all_pairs_of_ids():
    rows = np.array([[1 + index // 10, index, 50 * (index % 10), 0, 40, 100] for index in range(20_000)], float)
    tracemalloc.start()
    scores = score_sequence(rows, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores.idf1 == 100
    assert peak < 100_000_000


def test_the_size_of_a_block_of_pairs_changes_nothing(monkeypatch):
    truth, results = crowd(np.random.default_rng(2), 30, 1)
    expected = score_sequence(truth, results).as_dict()
    monkeypatch.setattr(overlaps, "BLOCK", 3)
    assert score_sequence(truth, results).as_dict() == expected


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([[1, 1, 0, 0, 5]], "six or more"),
        ([[1, 1, np.nan, 0, 5, 5]], "finite"),
        (walk(4, range(1, 2)) * 2, "ID 4 is twice in frame 1 of the results"),
    ],
)
def test_bad_rows_are_refused(results, message):
    with pytest.raises(EdgetrackError, match=message):
        score_sequence(walk(1, range(1, 3)), results)


@pytest.mark.parametrize("seed", range(5))
def test_the_levels_of_a_breakdown_add_up_to_the_whole(seed):
    comparison = Comparison("crowd", *crowd(np.random.default_rng(seed), 40, 1))
    breakdown = Breakdown.of(comparison, None)
    for levels in (breakdown.by_density, breakdown.by_occlusion):
        assert sum(levels.values(), Scores()).as_dict() == pytest.approx(comparison.scores().as_dict())


def test_misses_fall_in_the_level_of_their_frame_s_density():
    alone = walk(1, range(1, 5))
    newcomers = [row for identity in range(2, 7) for row in walk(identity, range(3, 5), left=100 * identity)]
    levels = Breakdown.of(Comparison("street", alone + newcomers, alone), None).by_density
    assert [(levels[name].objects, levels[name].fn) for name in ("0-4", "5-9")] == [(2, 0), (12, 10)]


@pytest.mark.parametrize(("visibilities", "level"), [((1, 1), "moderate"), ((1, 0.2), "heavy"), ((1, 0.9), "mild")])
def test_occlusion_comes_from_visibility_or_else_from_overlap(visibilities, level):
    front, half_hidden = walk(1, range(1, 5), top=50), walk(2, range(1, 5))
    truth = [[*row, 1, 1, seen] for rows, seen in zip((front, half_hidden), visibilities, strict=True) for row in rows]
    levels = Breakdown.of(Comparison("street", truth, front), None).by_occlusion
    assert {name: scores.fn for name, scores in levels.items() if scores.objects} == {"none": 0, level: 4}


def test_a_switch_says_where_to_look():
    comparison = Comparison("street", walk(1, range(1, 11)), walk(5, range(1, 4)) + walk(6, range(8, 11)))
    assert Breakdown.of(comparison, None).switches == [
        Switch(frame=8, truth_id=1, old_id=5, new_id=6, last_frame=3, box=(8, 0, 40, 100), hidden=0)
    ]
