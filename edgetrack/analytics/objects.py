"""From tracks to the objects that are counted.

A tracker sometimes breaks one object's path into two IDs, and sometimes hands a departed object's ID to a newcomer.
Here the first is joined again and the second is split, so that only an object's own movement crosses anything.
"""

import numpy as np

from edgetrack.analytics.twins import Twins
from edgetrack.tracking import Tracks
from edgetrack.tracking.boxes import iou

# Distances are in the object's size: the longer side of its box.
STEP, STEP_SPEED = 2.0, 10.0  # how far it may stray from its course between frames, and more for each second
HIDDEN_STEP, HIDDEN_SPEED, HIDDEN_MOST = 0.6, 0.5, 1.2  # the same, once it has been out of sight
HEIR_SECONDS, HEIR_OVERLAP = 1.0, 0.3  # when and where a new ID continues a lost one
FORGET_SECONDS = 10.0  # as long as the tracker recalls an ID
COURSE_SECONDS = 0.5  # the time over which velocity is averaged
NO_TRACK = np.iinfo(np.int64).min

FIELDS = [
    ("track", np.int64),  # the ID that stands for it now, or NO_TRACK
    ("id", np.int64),  # the last ID that did
    ("class", np.int64),
    ("box", float, (4,)),
    ("point", float, (2,)),
    ("velocity", float, (2,)),
    ("size", float),
    ("born", float),
    ("seen", float),
]


class Objects:
    """One row of `table` for each object. Lines and zones keep their own `fields` in it, which start as zeros."""

    def __init__(self, fields: list) -> None:
        self.table = np.zeros(0, FIELDS + fields)
        self.twins = Twins()
        self.time = -np.inf

    def update(self, time: float, tracks: Tracks, points: np.ndarray) -> np.ndarray:
        """Move each object to its track's point, and return the rows of those in sight."""
        if (old := self.table["seen"] < min(time - FORGET_SECONDS, self.time)).any():
            self.table = self.table[~old]
        sizes = np.maximum((tracks.boxes[:, 2:] - tracks.boxes[:, :2]).max(1), 1)
        rows = self.rows_of(tracks.ids)
        twins = self.twins.find(tracks, rows >= 0)
        parted = twins | self.jumped(time, rows, points, sizes)
        self.table["track"][rows[parted & (rows >= 0)]] = NO_TRACK
        rows[parted] = -1
        if len(new := np.flatnonzero((rows < 0) & ~twins)):
            rows[new] = self.inherited(time, rows[rows >= 0], tracks.boxes[new])
            born = new[rows[new] < 0]
            rows[born] = self.add(time, points[born])
        rows, table = rows[~twins], self.table
        elapsed = np.maximum(time - table["seen"][rows], 1e-6)[:, None]
        weight = np.minimum(elapsed / np.clip(time - table["born"][rows], 1e-6, COURSE_SECONDS)[:, None], 1)
        velocity = table["velocity"][rows]
        table["velocity"][rows] = velocity + weight * ((points[~twins] - table["point"][rows]) / elapsed - velocity)
        table["track"][rows] = table["id"][rows] = tracks.ids[~twins]
        table["class"][rows], table["size"][rows] = tracks.classes[~twins], sizes[~twins]
        table["box"][rows], table["point"][rows], table["seen"][rows] = tracks.boxes[~twins], points[~twins], time
        self.time = time
        return rows

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        if not len(known := self.table["track"]):
            return np.full(len(ids), -1)
        order = known.argsort(kind="stable")
        rows = order[known[order].searchsorted(ids).clip(max=len(known) - 1)]
        return np.where(known[rows] == ids, rows, -1)

    def jumped(self, time: float, rows: np.ndarray, points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        jumps, known = np.zeros(len(rows), bool), rows >= 0
        rows = rows[known]
        seen = self.table["seen"][rows]
        hidden = np.minimum(HIDDEN_STEP + HIDDEN_SPEED * (time - seen), HIDDEN_MOST)
        reach = np.where((seen < self.time) & (time - seen > COURSE_SECONDS), hidden, STEP + STEP_SPEED * (time - seen))
        # It may have gone on, or stopped anywhere on the way.
        strayed = distance_to_segment(points[known] - self.table["point"][rows], self.course(time, rows))
        jumps[known] = strayed > reach * np.maximum(sizes[known], self.table["size"][rows])
        return jumps

    def course(self, time: float, rows: np.ndarray) -> np.ndarray:
        return self.table["velocity"][rows] * (time - self.table["seen"][rows])[:, None]

    def inherited(self, time: float, taken: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """For each new track, the row of the lost object that it continues, or -1."""
        heirs, table = np.full(len(boxes), -1), self.table
        lost = time - table["seen"] <= HEIR_SECONDS
        lost[taken] = False
        rows = np.flatnonzero(lost)
        stopped = table["box"][rows]
        moved = stopped + np.tile(self.course(time, rows), 2)
        overlaps = np.maximum(iou(stopped, boxes), iou(moved, boxes))
        near, new = np.nonzero(overlaps > HEIR_OVERLAP)
        order = (-overlaps[near, new]).argsort(kind="stable")
        for row, track in zip(rows[near[order]].tolist(), new[order].tolist(), strict=True):
            if lost[row] and heirs[track] < 0:
                heirs[track], lost[row] = row, False
        return heirs

    def add(self, time: float, points: np.ndarray) -> np.ndarray:
        fresh = np.zeros(len(points), self.table.dtype)
        fresh["point"], fresh["born"], fresh["seen"] = points, time, time
        self.table = np.concatenate([self.table, fresh])
        return np.arange(len(self.table) - len(points), len(self.table))


def distance_to_segment(offsets: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Both are [..., 2], measured from the segment's start."""
    x, y, dx, dy = offsets[..., 0], offsets[..., 1], segments[..., 0], segments[..., 1]
    share = ((x * dx + y * dy) / np.maximum(dx * dx + dy * dy, 1e-12)).clip(0, 1)
    return np.sqrt((x - share * dx) ** 2 + (y - share * dy) ** 2)
