"""The pairs of boxes that overlap, over a whole sequence at once. Pairs that lie apart are never stored."""

from dataclasses import dataclass

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation.labelled import Boxes

EPSILON = float(np.finfo(np.float64).eps)
MAX_PAIRS = 30_000_000
BLOCK = 1 << 15  # candidate pairs tested at a time: few enough to stay in cache


@dataclass(frozen=True)
class Pairs:
    """Overlapping pairs, in order of truth box. `truth_index` and `result_index` point into the two sets of boxes."""

    truth: Boxes
    results: Boxes
    truth_index: np.ndarray
    result_index: np.ndarray
    iou: np.ndarray

    @classmethod
    def between(cls, truth: Boxes, results: Boxes) -> "Pairs":
        first, second, shared = intersections(truth, results)
        return cls(truth, results, first, second, shared / (truth.areas()[first] + results.areas()[second] - shared))

    def where(self, keep: np.ndarray) -> "Pairs":
        return Pairs(self.truth, self.results, self.truth_index[keep], self.result_index[keep], self.iou[keep])

    def among(self, keep_truth: np.ndarray, keep_results: np.ndarray) -> "Pairs":
        """The pairs that remain when only some boxes are kept."""
        if keep_truth.all() and keep_results.all():
            return self
        kept = self.where(keep_truth[self.truth_index] & keep_results[self.result_index])
        return Pairs(
            self.truth.where(keep_truth),
            self.results.where(keep_results),
            (np.cumsum(keep_truth) - 1)[kept.truth_index],
            (np.cumsum(keep_results) - 1)[kept.result_index],
            kept.iou,
        )


def intersections(first: Boxes, second: Boxes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Index in `first` (ascending), index in `second` and shared area, of the boxes that overlap in a frame."""
    by_left, starts, counts = _sweep(first, second)
    others = second.corners[:, by_left]
    cuts = np.searchsorted(np.cumsum(counts), np.arange(BLOCK, counts.sum(), BLOCK))
    found, total = [], 0
    for block in np.split(np.arange(len(first)), cuts):
        sizes = counts[block]
        mine = np.repeat(block, sizes)
        theirs = np.arange(len(mine)) + np.repeat(starts[block] - (np.cumsum(sizes) - sizes), sizes)
        a, b = first.corners.take(mine, axis=1), others.take(theirs, axis=1)
        width, height = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0)
        shared = width * height
        touching = np.flatnonzero(shared > EPSILON)
        found.append((mine[touching], by_left[theirs[touching]], shared[touching]))
        total += len(touching)
        if total > MAX_PAIRS:
            raise EdgetrackError(
                f"more than {MAX_PAIRS:,} pairs of boxes overlap in one sequence.\nSplit it into shorter sequences."
            )
    mine, theirs, shared = (np.concatenate(part) for part in zip(*found, strict=True))
    return mine, theirs, shared


def _sweep(first: Boxes, second: Boxes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Order `second` from left to right in each frame, and find the run of it that each of `first` can touch."""
    # NumPy orders complex numbers by real part, then imaginary: an exact (frame, x) key.
    lefts = second.frames + 1j * second.corners[0]
    by_left = np.argsort(lefts, kind="stable")
    reach = np.maximum.accumulate((second.frames + 1j * second.corners[2])[by_left])
    starts = np.searchsorted(reach, first.frames + 1j * first.corners[0], side="right")
    ends = np.searchsorted(lefts[by_left], first.frames + 1j * first.corners[2])
    return by_left, starts, np.maximum(ends - starts, 0)
