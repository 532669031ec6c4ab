"""Gives a track that is about to be named the ID of a lost one, if it looks the same."""

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.assignment import assign
from edgetrack.tracking.detections import Detections
from edgetrack.tracking.roster import Roster

# What appearance must outweigh, in log odds: the chance of a stranger, the way from where the track was lost
# (up to a limit, since one that left may come back anywhere), and a change of size.
STRANGER_COST, FARTHEST_COST, RESIZE_COST = 1.0, 3.5, 3.0


def recall(roster: Roster, found: Detections, fresh: np.ndarray, detections: np.ndarray) -> np.ndarray:
    """Hand lost tracks' IDs to those of `fresh` that are recognised. Returns the others."""
    table, memory = roster.table, roster.memory
    if not memory or not found.looks:
        return fresh
    lost = ((table[at.GAP] > 0) & (roster.ids > 0) & memory.knows()).nonzero()[0]
    which, olds = np.arange(len(fresh)).repeat(len(lost)), np.tile(lost, len(fresh))
    news = fresh[which]
    scale = np.exp(table[at.LOG_SIZE, news].mean(0)) * (0.5 + 0.5 * table[at.GAP, olds])
    way = np.hypot(*(table[at.CENTRE, news] - table[at.CENTRE, olds])) / scale
    resize = abs(table[at.HABIT][:2, news] - table[at.HABIT][:2, olds]).mean(0)
    gains = memory.evidence(table, olds, found.looks, detections[which])
    gains -= STRANGER_COST + np.minimum(4 * np.log1p(way), FARTHEST_COST) + RESIZE_COST * resize
    if roster.votes:
        gains[~roster.votes.has_had(olds, roster.votes.best(news))] = 0
    chosen = assign(which, olds, gains)
    roster.hand_over(olds[chosen], news[chosen])
    return np.delete(fresh, which[chosen])
