"""Each track's class: the best vote among its detections."""

import numpy as np

from edgetrack.tracking.pairs import Pairs

_CANDIDATES = 4  # classes that a track keeps a tally for; a further one replaces the weakest
_NEW_CLASS_COST, _OLD_CLASS_COST = 2.0, 0.7  # in log odds
_SAME_SHAPE = 0.4  # in log width and log height
_SAME_PLACE = 0.1  # closeness


class Votes:
    """One row for each track, in the tracker's order."""

    def __init__(self, count: int) -> None:
        self._classes = np.zeros((count, _CANDIDATES), np.int64)
        self._tally = np.zeros((count, _CANDIDATES))

    def add(self, count: int) -> None:
        fresh = Votes(count)
        self._classes = np.concatenate([self._classes, fresh._classes])
        self._tally = np.concatenate([self._tally, fresh._tally])

    def keep(self, tracks: np.ndarray) -> None:
        self._classes, self._tally = self._classes[tracks], self._tally[tracks]

    def best(self, tracks: np.ndarray) -> np.ndarray:
        return self._classes[tracks, self._tally[tracks].argmax(1)]

    def has_had(self, tracks: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return ((self._classes[tracks] == classes[:, None]) & (self._tally[tracks] > 0)).any(1)

    def cast(self, tracks: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> None:
        known = self._classes[tracks] == classes[:, None]
        places = np.where(known, -1, self._tally[tracks]).argmin(1)
        self._tally[tracks, places] = self._tally[tracks, places] * known.any(1) + weights + 1e-6
        self._classes[tracks, places] = classes

    def cost(self, pairs: Pairs, classes: np.ndarray) -> np.ndarray:
        """What each pair loses by a change of class.

        A detector that calls a car a truck draws the same box. A person who steps in front of the car does not.
        """
        offered = classes[pairs.detections]
        same_box = (abs(pairs.inputs[2:4]).max(0) < _SAME_SHAPE) & (pairs.closeness > _SAME_PLACE)
        cost = np.where(
            self.has_had(pairs.tracks, offered), _OLD_CLASS_COST, np.where(same_box, _NEW_CLASS_COST, np.inf)
        )
        return np.where(self.best(pairs.tracks) == offered, 0, cost)
