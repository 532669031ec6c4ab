"""ByteTrack, the published implementation's Cython port, in the place of our tracker."""

import numpy as np

from edgetrack.tracking import Tracks


class ByteTrack:
    def __init__(self, fps: float) -> None:
        from pyxtrackers import BYTETracker

        self.tracker = BYTETracker(track_thresh=0.5, match_thresh=0.8, track_buffer=round(fps))

    def update(self, boxes: np.ndarray, scores: np.ndarray, *_: object) -> Tracks:
        rows = np.reshape(self.tracker.update(np.column_stack([boxes, scores])), (-1, 5))
        rows, blank = rows[rows[:, 4].argsort()], np.zeros(len(rows), int)
        return Tracks(rows[:, 4].astype(int), rows[:, :4], blank + 1.0, blank, blank)

    def guide(self, *_: object) -> None:
        """It takes no hints from flow, which still carries its boxes between detections."""

    def earlier(self) -> list:
        return []
