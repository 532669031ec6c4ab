"""The best one-to-one matching in every frame. The Hungarian method runs only in frames with a conflict."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from edgetrack.evaluation.overlaps import Pairs

CONTINUITY = 1000  # outweighs any overlap, so that a match that can go on does


def match_by_weight(pairs: Pairs, weights: np.ndarray) -> np.ndarray:
    """A mask of the pairs that give each frame its greatest total weight."""
    # If every truth box has one favourite and no two share it, nothing can do better.
    chosen = _is_favourite(pairs, weights)
    _settle(pairs, weights, chosen, _conflicts(pairs.where(chosen)))
    return chosen


def match_with_continuity(pairs: Pairs, earlier: np.ndarray) -> np.ndarray:
    """As `match_by_weight` on overlap, but a pair comes first if pair `earlier` (-1 for none) was chosen."""
    chosen = np.append(np.ones(len(earlier), bool), False)  # the spare entry is what -1 finds
    _settle(pairs, pairs.iou, chosen, _conflicts(pairs), earlier)
    return chosen[:-1]


def _is_favourite(pairs: Pairs, weights: np.ndarray) -> np.ndarray:
    """A mask of the pairs that are the heaviest, or equal heaviest, of their truth box."""
    starts = np.flatnonzero(np.diff(pairs.truth_index, prepend=-1))
    return weights == np.repeat(np.maximum.reduceat(weights, starts), np.diff(starts, append=len(weights)))


def _conflicts(pairs: Pairs) -> np.ndarray:
    """The frames in which some box is in two pairs."""
    truth_twice = np.flatnonzero(np.bincount(pairs.truth_index) > 1)
    result_twice = np.flatnonzero(np.bincount(pairs.result_index) > 1)
    return np.union1d(pairs.truth.frames[truth_twice], pairs.results.frames[result_twice])


def _settle(
    pairs: Pairs, weights: np.ndarray, chosen: np.ndarray, frames: np.ndarray, earlier: np.ndarray | None = None
) -> None:
    """Rewrite `chosen` in `frames`, in order. Each frame's whole matrix is solved, so ties fall as in TrackEval."""
    first_truth, heights = pairs.truth.span(frames)
    first_result, widths = pairs.results.span(frames)
    starts = np.searchsorted(pairs.truth_index, first_truth)
    ends = np.searchsorted(pairs.truth_index, first_truth + heights)
    # Each pair's place in its frame's flat matrix. It is nonsense, and unused, outside `frames`.
    slot = np.repeat(np.arange(len(frames)), np.diff(starts, append=len(weights)))
    skipped = len(weights) - len(slot)
    cells = np.zeros(len(weights), np.intp)
    cells[skipped:] = (pairs.truth_index[skipped:] - first_truth[slot]) * widths[slot]
    cells[skipped:] += pairs.result_index[skipped:] - first_result[slot]
    costs, continued_costs = -weights, -(weights + CONTINUITY)
    for start, end, height, width in np.column_stack([starts, ends, heights, widths]).tolist():
        here = slice(start, end)
        matrix = np.zeros((height, width))
        if earlier is None:
            matrix.put(cells[here], costs[here])
        else:
            matrix.put(cells[here], np.where(chosen[earlier[here]], continued_costs[here], costs[here]))
        matrix[linear_sum_assignment(matrix)] = 1
        chosen[here] = matrix.take(cells[here]) > 0
