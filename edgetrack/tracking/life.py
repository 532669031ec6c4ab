"""The rules by which tracks start, earn an ID, show and end."""

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.network import ONE, ZERO, constant
from edgetrack.tracking.roster import Roster

# Weakness is the square root of (1 - score / the detector's best score).
BIRTH_WEAKNESS = constant(0.78)  # under two fifths of the best score, a detection can only continue a track
CONFIDENT_WEAKNESS = 0.45  # over four fifths, it shows at once, unless another track contests it by more than CLEAR
CLEAR = 0.05
# The network doubts a score that stays middling. But some classes never score higher, so a track that is seen
# for this long, at about half of the best score and clear of others, shows whatever the belief.
STEADY_WEAKNESS, STEADY_SECONDS = constant(0.76), 0.6

# The belief that a track needs. It is higher among other tracks, where a doubtful box costs a switch.
CONFIRM_BELIEF, CONTESTED_BELIEF = 0.1, 0.6
SHOW_BELIEF, CROWDED_EXTRA = constant(-0.1), constant(0.4)

TENTATIVE_SECONDS = 0.07  # how long a track may go unseen: with no ID yet,
COAST_SECONDS, OPEN_COAST_SECONDS = constant(0.5), constant(0.15)  # and still show: behind others, and in the open,
LOST_SECONDS, LOST_UPDATES = 3.0, 4  # and be matched by its motion (the longer of the two),
RECALL_SECONDS = 10.0  # and be recalled by its looks


def forget(roster: Roster, step: float, patience: float) -> None:
    """Drop the tracks that have been gone too long. `patience` is how long a lost one is matched by its motion."""
    gap, confirmed = roster.table[at.GAP], roster.table[at.CONFIRMED]
    allowed = confirmed * patience
    if roster.memory:
        roster.table[at.VELOCITY, gap > patience] = 0
        allowed = np.maximum(allowed, confirmed * roster.memory.knows() * RECALL_SECONDS)
    silence = max(step - patience, 0)  # a long pause in the updates counts as time lost
    alive = (gap - allowed <= TENTATIVE_SECONDS - silence).nonzero()[0]
    if len(alive) < len(gap):
        roster.keep(alive)


def births(found: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """The detections that start a tentative track."""
    spare = found[at.FOUND_WEAKNESS, :-1] < BIRTH_WEAKNESS
    spare[taken] = False
    return spare.nonzero()[0]


def earned_ids(table: np.ndarray) -> list[int]:
    """The tentative tracks to confirm now. There are few candidates, so a loop beats NumPy."""
    earned = []
    for track in (table[at.HIT] > table[at.CONFIRMED]).nonzero()[0].tolist():
        contest = table.item(at.SEEN_TAKEN, track) + table.item(at.SEEN_WANTED, track)
        enough = float(STEADY_WEAKNESS) if table.item(at.AGE, track) > STEADY_SECONDS else CONFIDENT_WEAKNESS
        plain = table.item(at.SEEN_WEAKNESS, track) < enough and contest < CLEAR
        if plain or table.item(at.BELIEF, track) > min(CONFIRM_BELIEF + 2 * contest, CONTESTED_BELIEF):
            earned.append(track)
    return earned


def visible(table: np.ndarray) -> np.ndarray:
    crowding = np.minimum(table[at.CROWDING], ONE)
    coast = np.minimum(crowding + OPEN_COAST_SECONDS, COAST_SECONDS)
    believed = (table[at.BELIEF] > crowding * CROWDED_EXTRA + SHOW_BELIEF) & (table[at.GAP] <= coast)
    steady = table[at.SEEN_WEAKNESS] + crowding < STEADY_WEAKNESS  # with no detection, the weakness is 1
    return (believed | steady) & (table[at.CONFIRMED] > ZERO)
