"""Links: the pairs of a true identity and a tracked identity whose boxes ever overlap."""

from dataclasses import dataclass

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation.labelled import Boxes
from edgetrack.evaluation.overlaps import Pairs


@dataclass(frozen=True)
class Links:
    """Identities are renumbered from 0, so that huge ones cost nothing."""

    of_pair: np.ndarray  # each pair of boxes' link
    truth: np.ndarray  # each link's true identity
    result: np.ndarray  # each link's tracked identity
    boxes: np.ndarray  # how many boxes each link's two identities have, together

    @classmethod
    def of(cls, pairs: Pairs) -> "Links":
        truth_ids, truth_lengths = _renumber(pairs.truth, "truth")
        result_ids, result_lengths = _renumber(pairs.results, "results")
        base = max(len(result_lengths), 1)
        keys, of_pair = _distinct(truth_ids[pairs.truth_index] * base + result_ids[pairs.result_index])
        truth, result = np.divmod(keys, base)
        return cls(of_pair, truth, result, truth_lengths[truth] + result_lengths[result])

    def __len__(self) -> int:
        return len(self.boxes)


def repeated_ids(frames: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Rows of two indices, the earlier first, for the boxes that share both frame and ID."""
    order = np.lexsort((frames, ids))
    repeats = np.flatnonzero((np.diff(frames[order]) == 0) & (np.diff(ids[order]) == 0))
    return np.column_stack([order[repeats], order[repeats + 1]])


def _renumber(boxes: Boxes, what: str) -> tuple[np.ndarray, np.ndarray]:
    repeats = repeated_ids(boxes.frames, boxes.ids)
    if len(repeats):
        row = repeats[0, 0]
        raise EdgetrackError(
            f"ID {boxes.ids[row]} is twice in frame {boxes.frames[row]} of the {what}.\n"
            "Give each box in a frame its own ID."
        )
    _, ids = _distinct(boxes.ids)
    return ids, np.bincount(ids)


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, and no sort where a table of all keys is no larger than the input."""
    if len(keys) == 0 or keys.min() < 0 or keys.max() > len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
