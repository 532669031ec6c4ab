"""The one reader of truth, result and detection files: checked columns, asked for by meaning."""

from pathlib import Path

import numpy as np

from edgetrack.evaluation.columns import MOT_LAYOUT, find_columns, named_columns
from edgetrack.evaluation.table import read_table

MAX_WHOLE = 2**53 - 1  # past this, a float cannot tell neighbouring IDs apart
MAX_PIXEL = 1e9
MAX_BOXES_IN_FRAME = 5000  # matching a frame takes a square matrix


class BoxFile:
    def __init__(self, path: Path) -> None:
        self.table = read_table(path)
        self.named = named_columns(self.table)
        self.columns = find_columns(self.table, self.named)

    def __len__(self) -> int:
        return len(self.table.cells)

    def numbers(self, meaning: str) -> np.ndarray:
        if not len(self):
            return np.zeros(0)
        if meaning not in self.columns:
            raise self.table.error(
                0, f"there is no {meaning}", f"Add that column. A MOTChallenge line is {MOT_LAYOUT}."
            )
        return self.table.numbers(self.columns[meaning], meaning)

    def numbers_or(self, meaning: str, default: float) -> np.ndarray:
        return self.numbers(meaning) if meaning in self.columns else np.full(len(self), default, dtype=np.float64)

    def whole_numbers(self, meaning: str) -> np.ndarray:
        values = self.numbers(meaning)
        cure = "Use whole numbers of at most 15 digits, and check the order of the columns."
        self.table.require(values == np.rint(values), values, f"the {meaning} is {{}}, not a whole number", cure)
        self.table.require(np.abs(values) <= MAX_WHOLE, values, f"the {meaning} is {{}}, which is too large", cure)
        return values

    def frames(self) -> np.ndarray:
        frames = self.whole_numbers("frame")
        self.table.require(frames >= 1, frames, "the frame is {}", "Number the frames from 1.")
        _, index, counts = np.unique(frames, return_inverse=True, return_counts=True)
        cause = f"frame {{}} has more than {MAX_BOXES_IN_FRAME} boxes"
        self.table.require(counts[index] <= MAX_BOXES_IN_FRAME, frames, cause, "Leave out the lowest scores.")
        return frames

    def boxes(self) -> np.ndarray:
        """Rows of left, top, width, height."""
        has_sizes = {"width", "height"} <= self.columns.keys()
        meanings = ("left", "top", "width", "height") if has_sizes else ("left", "top", "right", "bottom")
        boxes = np.column_stack([self._pixels(meaning) for meaning in meanings])
        if not has_sizes:
            boxes[:, 2:] -= boxes[:, :2]
        return boxes

    def _pixels(self, meaning: str) -> np.ndarray:
        values = self.numbers(meaning)
        self.table.require(np.abs(values) <= MAX_PIXEL, values, f"the {meaning} is {{}}", "Give boxes in pixels.")
        return values
