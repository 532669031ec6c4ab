"""A gate on accuracy, on a synthetic street that the networks were not fitted on."""

import numpy as np
import pytest

from edgetrack.evaluation import score_sequence
from edgetrack.tracking import Tracker
from tests.tracking.crowds import street


def mot_rows(frame, ids, boxes):
    return np.column_stack([np.full(len(ids), frame), ids, boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def score(fps, rescore=lambda scores: scores, features=lambda shot: None):
    tracker, truth, results = Tracker(fps=fps), [], []
    for frame, shot in enumerate(street(walkers=30, fps=fps), 1):
        tracks = tracker.update(shot.boxes, rescore(shot.scores), features=features(shot))
        truth.append(mot_rows(frame, np.arange(30) + 1, shot.truth))
        results.append(mot_rows(frame, tracks.ids, tracks.boxes))
    return score_sequence(np.vstack(truth), np.vstack(results))


@pytest.mark.parametrize(("fps", "hota", "switches"), [(30, 82, 6), (5, 80, 6), (2, 72, 15)])
def test_a_street_is_tracked_well(fps, hota, switches):
    scores = score(fps)
    assert scores.hota > hota
    assert scores.idsw <= switches


@pytest.mark.parametrize("rescore", [lambda s: s * 0.4, lambda s: s**0.1, lambda s: s * 100, np.ones_like])
def test_the_detectors_scale_of_scores_matters_little(rescore):
    assert score(10, rescore).hota > score(10).hota - 4


def test_good_features_help():
    plain, helped = score(1), score(1, features=lambda shot: shot.features)
    assert helped.idsw < plain.idsw
    assert helped.idf1 > plain.idf1


@pytest.mark.parametrize("make", [np.ones, np.zeros, np.random.default_rng(0).random])
def test_useless_features_do_no_harm(make):
    assert score(5, features=lambda shot: make((len(shot.scores), 32))).hota > score(5).hota - 1
