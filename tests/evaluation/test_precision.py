import numpy as np
import pytest

from edgetrack.evaluation.precision import average_precisions, judge_picture

A, B, AWAY = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]


def precision(boxes, ignored=()):
    boxes, kinds = np.reshape(boxes, (-1, 4)).astype(float), np.zeros(len(boxes), int)
    scores = -np.arange(len(boxes))
    picture = judge_picture(boxes, scores, kinds, np.array([A, B]), np.zeros(2, int), np.reshape(ignored, (-1, 4)))
    return average_precisions([picture])[0]


def test_worked_examples():
    assert precision([A, B]) == 100
    assert precision([]) == 0
    assert precision([A, AWAY, B]) == precision([A, A, B]) == pytest.approx((51 + 50 * 2 / 3) / 1.01)
    assert precision([A, AWAY, B], ignored=[[40, 40, 90, 90]]) == 100
    assert precision([A, [20, 0, 30, 7.2]]) == pytest.approx((5 * 100 + 5 * 51 / 1.01) / 10)  # an IoU of 0.72
