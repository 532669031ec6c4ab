"""What a tracker reports for one frame."""

from dataclasses import dataclass

import numpy as np


@dataclass(eq=False, slots=True)
class Tracks:
    """Confirmed tracks, one to a row, in order of ID. The arrays are the caller's to keep or change."""

    ids: np.ndarray  # [n] int: 1, 2, 3...
    boxes: np.ndarray  # [n, 4] x1, y1, x2, y2
    scores: np.ndarray  # [n] the score of the track's latest detection
    classes: np.ndarray  # [n] int: the track's best vote
    rows: np.ndarray  # [n] int: the detection's row in this frame's input; -1 while a track coasts without one

    def __len__(self) -> int:
        return len(self.ids)
