"""One object with two labels: a detector that cannot choose between car and truck draws both."""

import numpy as np

from edgetrack.tracking import Tracks
from edgetrack.tracking.boxes import paired_iou, within

# The overlap that makes a track a twin: when it is new, when it has been an object of its own, and to remain one.
NEW_OVERLAP, KNOWN_OVERLAP, LASTING_OVERLAP = 0.6, 0.8, 0.3
NESTED, NESTED_OVERLAP = 0.95, 0.45  # less will do for a new one if one box lies this much inside the other


class Twins:
    def __init__(self) -> None:
        self.ids = np.zeros(0, np.int64)

    def find(self, tracks: Tracks, known: np.ndarray) -> np.ndarray:
        """Which tracks only repeat another. Of a pair, the one already `known` stays, and else the first."""
        twins = np.zeros(len(tracks), bool)
        boxes, classes = tracks.boxes, tracks.classes
        if len(self.ids) or (classes != classes[:1]).any():
            was = np.isin(tracks.ids, self.ids)
            rank = np.arange(len(tracks)) + len(tracks) * (1 + was.astype(int) - known)
            left, right = within(boxes[:, 0], boxes[:, 0], boxes[:, 2] - LASTING_OVERLAP * (boxes[:, 2] - boxes[:, 0]))
            level = (boxes[left, 1] < boxes[right, 3]) & (boxes[right, 1] < boxes[left, 3]) & (left != right)
            left, right = left[level], right[level]
            elder, younger = np.where(rank[left] < rank[right], (left, right), (right, left))
            overlap = paired_iou(boxes[elder].T, boxes[younger].T)
            areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
            small, large = np.sort([areas[elder], areas[younger]], axis=0)
            nested = overlap * (small + large) > NESTED * small * (1 + overlap)
            needed = np.where(known[younger], KNOWN_OVERLAP, np.where(nested, NESTED_OVERLAP, NEW_OVERLAP))
            needed = np.where(classes[elder] != classes[younger], needed, np.inf)
            twins[younger[overlap > np.where(was[younger], LASTING_OVERLAP, needed)]] = True
            self.ids = tracks.ids[twins]
        return twins
