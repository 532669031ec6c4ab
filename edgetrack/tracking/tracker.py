"""The tracker: a first, plain version with the final interface."""

import numpy as np

from edgetrack.tracking import DEFAULT_MEMORY
from edgetrack.tracking.boxes import iou
from edgetrack.tracking.tracks import Tracks


class Tracker:
    def __init__(self, fps: float = 30, memory: int = DEFAULT_MEMORY) -> None:
        self._step, self._now, self._count = 1 / fps, 0.0, 0
        self._ids, self._boxes, self._seen = np.zeros(0, int), np.zeros((0, 4)), np.zeros(0)

    def guide(self, ids, boxes) -> None:
        for track, box in zip(ids, boxes, strict=True):
            self._boxes[self._ids == track] = box

    def earlier(self) -> list[tuple[int, Tracks]]:
        return []

    def update(self, boxes, scores, classes=None, features=None, time=None, camera_motion=None) -> Tracks:
        from scipy.optimize import linear_sum_assignment

        boxes, scores = np.asarray(boxes, float).reshape(-1, 4), np.asarray(scores, float)
        classes = np.zeros(len(boxes), int) if classes is None else np.asarray(classes, int)
        self._now = self._now + self._step if time is None else time
        overlap = iou(self._boxes, boxes)
        tracks, rows = linear_sum_assignment(-overlap)
        good = overlap[tracks, rows] > 0.2
        tracks, rows = tracks[good], rows[good]
        self._boxes[tracks], self._seen[tracks] = boxes[rows], self._now
        born = np.setdiff1d(np.flatnonzero(scores > 0.5), rows)
        new = self._count + 1 + np.arange(len(born))
        self._count += len(born)
        ids, rows = np.concatenate([self._ids[tracks], new]), np.concatenate([rows, born])
        alive = self._now - self._seen < 1
        self._ids = np.concatenate([self._ids[alive], new])
        self._boxes = np.concatenate([self._boxes[alive], boxes[born]])
        self._seen = np.concatenate([self._seen[alive], np.full(len(born), self._now)])
        return Tracks(ids, boxes[rows], scores[rows], classes[rows], rows)
