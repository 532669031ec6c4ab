"""The living tracks: columns of one table, with the votes and the memory kept in step."""

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.memory import Memory
from edgetrack.tracking.votes import Votes

_NEWBORN = np.zeros((at.TRACK_ROWS, 1), np.float32)
_NEWBORN[at.ONE] = _NEWBORN[at.UNIT] = _NEWBORN[at.BORN] = 1


class Roster:
    def __init__(self) -> None:
        self.table = _NEWBORN[:, :0]
        self.ids = np.zeros(0, np.int64)  # until it is confirmed, a track has a negative serial number here
        self.votes: Votes | None = None  # from the first update that has classes
        self.memory: Memory | None = None  # from the first that has features
        self._births = 0

    def add(self, found: np.ndarray, period: float) -> None:
        """Start a tentative track on each of these columns of a detections' table."""
        count = found.shape[1]
        born = _NEWBORN.repeat(count, 1)
        born[at.PERIOD] = period
        born[at.POSE] = found[at.FOUND_POSE]
        born[at.HABIT] = found[2 : at.FOUND_WEAKNESS + 1]
        self.table = np.concatenate([self.table, born], 1)
        self.ids = np.concatenate([self.ids, np.arange(-self._births - count, -self._births)])
        self._births += count
        for part in (self.votes, self.memory):
            if part:
                part.add(count)

    def rename(self, tracks: np.ndarray, ids: np.ndarray) -> None:
        self.ids = self.ids.copy()  # the history holds the old array
        self.ids[tracks] = ids

    def hand_over(self, olds: np.ndarray, news: np.ndarray) -> None:
        """Give the old tracks' IDs, votes and memories to the new ones. The next update drops the old."""
        order = np.arange(len(self.ids))
        order[olds], order[news] = news, olds
        self.ids = self.ids[order]
        self.table[at.CONFIRMED, olds], self.table[at.GAP, olds] = 0, np.inf
        for part in (self.votes, self.memory):
            if part:
                part.keep(order)

    def keep(self, tracks: np.ndarray) -> None:
        self.table, self.ids = self.table.take(tracks, 1), self.ids[tracks]
        for part in (self.votes, self.memory):
            if part:
                part.keep(tracks)
