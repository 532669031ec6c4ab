"""The CLEAR matching (Bernardin and Stiefelhagen, 2008), behind MOTA, FP, FN and ID switches."""

import numpy as np

from edgetrack.evaluation.links import Links
from edgetrack.evaluation.matching import match_with_continuity
from edgetrack.evaluation.overlaps import EPSILON, Pairs

MIN_IOU = 0.5


def is_close(pairs: Pairs) -> np.ndarray:
    return pairs.iou >= MIN_IOU - EPSILON


def clear_matches(pairs: Pairs, links: Links) -> Pairs:
    close = is_close(pairs)
    candidates, link = pairs.where(close), links.of_pair[close]
    # A frame with no truth or no results does not break a match, so it does not count as a step.
    frames = np.intersect1d(_each_once(pairs.truth.frames), _each_once(pairs.results.frames), assume_unique=True)
    step = np.searchsorted(frames, pairs.truth.frames[candidates.truth_index])
    earlier = _previous_with_same(link)
    earlier[step[earlier] != step - 1] = -1
    return candidates.where(match_with_continuity(candidates, earlier))


def find_switches(matches: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The matches at which an object's tracked ID changes, and that object's last match before each."""
    earlier = _previous_with_same(matches.truth.ids[matches.truth_index])
    tracked = matches.results.ids[matches.result_index]
    switches = np.flatnonzero((earlier >= 0) & (tracked[earlier] != tracked))
    return switches, earlier[switches]


def _each_once(ascending: np.ndarray) -> np.ndarray:
    return np.concatenate([ascending[:1], ascending[1:][np.diff(ascending) > 0]])


def _previous_with_same(keys: np.ndarray) -> np.ndarray:
    """The index of each key's last appearance before, or -1."""
    order = np.argsort(keys, kind="stable")
    follows = np.flatnonzero(np.diff(keys[order]) == 0)
    earlier = np.full(len(keys), -1)
    earlier[order[follows + 1]] = order[follows]
    return earlier
