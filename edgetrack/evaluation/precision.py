"""Average precision of detections, as COCO defines it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgetrack.tracking.boxes import iou

OVERLAPS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)


class Judged(NamedTuple):
    """One picture's detections, against its labels."""

    scores: np.ndarray
    classes: np.ndarray
    hits: np.ndarray  # detections, OVERLAPS
    excused: np.ndarray  # the same shape: a miss that does not count
    true_classes: np.ndarray


def judge_picture(
    boxes: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,
    true_boxes: np.ndarray,
    true_classes: np.ndarray,
    ignored: np.ndarray,
) -> Judged:
    """Boxes are corners. The best detection picks first. One that lies mostly inside an `ignored` box is excused."""
    overlaps = iou(boxes, true_boxes) * (classes[:, None] == true_classes)
    hits, free = np.zeros((len(boxes), len(OVERLAPS)), bool), np.ones((len(OVERLAPS), len(true_boxes)), bool)
    for row in np.argsort(-scores, kind="stable"):
        if overlaps[row].any():
            open_to = overlaps[row] * free
            hits[row] = open_to.max(1) >= OVERLAPS
            free[hits[row], open_to.argmax(1)[hits[row]]] = False
    common = np.minimum(boxes[:, None, 2:], ignored[:, 2:]) - np.maximum(boxes[:, None, :2], ignored[:, :2])
    inside = common.clip(0).prod(2).max(1, initial=0) / (boxes[:, 2:] - boxes[:, :2]).prod(1).clip(1e-30)
    return Judged(scores, classes, hits, ~hits & (inside[:, None] >= OVERLAPS), true_classes)


def average_precisions(pictures: Sequence[Judged]) -> dict[int, float]:
    """In percent, for each class that has a true box."""
    scores, classes, hits, excused, true_classes = map(np.concatenate, zip(*pictures, strict=True))
    order, precisions = np.argsort(-scores, kind="stable"), {}
    for kind, count in zip(*np.unique(true_classes, return_counts=True), strict=True):
        rows = order[classes[order] == kind]
        curves = []
        for found, counted in zip(hits[rows].T, ~excused[rows].T, strict=True):
            so_far = found[counted].cumsum()
            best_onward = np.maximum.accumulate((so_far / np.arange(1, len(so_far) + 1))[::-1])[::-1]
            curves.append(np.append(best_onward, 0)[np.searchsorted(so_far / count, RECALLS)])
        precisions[int(kind)] = 100 * float(np.mean(curves))
    return precisions
