"""One sequence's boxes as columns, and what the MOTChallenge truth columns mean."""

from dataclasses import dataclass

import numpy as np

from edgetrack.errors import EdgetrackError

FLAG, CLASS, VISIBILITY = 6, 7, 8  # columns of a truth row
PEDESTRIAN = 1
MOT17_DISTRACTORS = (2, 7, 8, 12)  # person on a vehicle, static person, distractor, reflection
MOT20_DISTRACTORS = (*MOT17_DISTRACTORS, 6)  # and non-motorised vehicle
KNOWN_CLASSES = tuple(range(1, 14))


@dataclass(frozen=True)
class Boxes:
    """Boxes in order of frame, and within a frame in the order given, which settles ties as TrackEval does."""

    rows: np.ndarray  # where each box was in the input
    frames: np.ndarray
    ids: np.ndarray
    corners: np.ndarray  # 4 x N: x1, y1, x2, y2

    @classmethod
    def from_rows(cls, table: np.ndarray) -> "Boxes":
        rows = np.argsort(table[:, 0], kind="stable")
        corners = np.ascontiguousarray(table[rows, 2:6].T)
        corners[2:] += corners[:2]
        return cls(rows, table[rows, 0].astype(np.int64), table[rows, 1].astype(np.int64), corners)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, keep: np.ndarray) -> "Boxes":
        return Boxes(self.rows[keep], self.frames[keep], self.ids[keep], self.corners.compress(keep, axis=1))

    def areas(self) -> np.ndarray:
        return (self.corners[2] - self.corners[0]) * (self.corners[3] - self.corners[1])

    def span(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each of `frames` starts among these boxes, and how many boxes it has."""
        starts = np.searchsorted(self.frames, frames)
        return starts, np.searchsorted(self.frames, frames, side="right") - starts


def as_rows(rows: np.ndarray, what: str) -> np.ndarray:
    table = np.asarray(rows, dtype=np.float64)
    if table.size == 0:
        return np.zeros((0, 6))
    if table.ndim != 2 or table.shape[1] < 6 or not np.isfinite(table[:, :6]).all():
        raise EdgetrackError(
            f"the {what} (shape {table.shape}) must be rows of six or more finite numbers.\n"
            "Give frame, id, left, top, width, height for each box."
        )
    return table


def truth_classes(given: np.ndarray, columns: int) -> np.ndarray:
    """The classes, from a truth table's eighth column. MOT15 has none: there it is -1, or a place on the ground."""
    has_classes = np.isin(given, KNOWN_CLASSES).all() or (columns < 10 and (given != -1).any())
    return given if has_classes else np.full(len(given), PEDESTRIAN)


def is_scored(truth: np.ndarray, classes: np.ndarray) -> np.ndarray:
    wanted = classes == PEDESTRIAN
    return wanted & (truth[:, FLAG] != 0) if truth.shape[1] > FLAG else wanted
