"""Which detections lie near which tracks, and how likely each such pair is to be one object."""

from typing import Any, NamedTuple

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.boxes import within
from edgetrack.tracking.network import Array, forward, squash

DIFFERENCES = 16
CONTEXT = 6 + at.PROFILE.stop - at.PROFILE.start

# A track looks this far, in its own units: a floor, plus so many spreads, up to a limit.
_FLOOR, _SPREADS, _LIMIT = (np.array(value, np.float32) for value in (0.6, 6, 8))
_TAIL = np.array(0.15, np.float32)  # bounds the error in spreads, which would otherwise swamp what it is mixed with
_FEW_PAIRS = 1000
_LIKE_IOU = np.array([-2, -2, -1, -1], np.float32)
# Where rows fall in the part of the table that is gathered for each pair.
_UNIT, _SPREAD, _HINT, _MOVE, _HABIT, _PROFILE = (
    slice(rows.start - at.POSE.start, rows.stop - at.POSE.start)
    for rows in (at.UNIT, at.SPREAD, at.HINT, at.MOVE, at.HABIT, at.PROFILE)
)
_LAST_WEAKNESS = at.LAST_WEAKNESS - at.POSE.start


class Pairs(NamedTuple):
    tracks: np.ndarray  # [p] ascending
    detections: np.ndarray  # [p]
    closeness: np.ndarray  # [p] about the IoU of the detection with the predicted box, for fewer calls
    inputs: np.ndarray  # [DIFFERENCES + CONTEXT, p]; the first four rows are the pose's error, in units


def nearby(table: np.ndarray, found: np.ndarray, hinted: bool, awake: np.ndarray | None) -> Pairs:
    """The pairs worth judging, of the tracks that are `awake`, or of all."""
    reach = np.minimum(table[at.SPREAD] * _SPREADS + _FLOOR, _LIMIT) * table[at.UNIT]
    if hinted:
        reach[:2] += abs(table[at.HINT])
    if awake is not None:
        reach *= awake
    tracks, detections = _in_reach(table[at.POSE], reach, found[at.FOUND_POSE, :-1])

    track, seen = (
        table[at.POSE.start : at.MOVE.stop].take(tracks, 1),
        found[: at.FOUND_WEAKNESS + 1].take(detections, 1),
    )
    unit, weakness = track[_UNIT], seen[at.FOUND_WEAKNESS :]
    error = (seen[at.FOUND_POSE] - track[:4]) / unit
    size = unit[:2]
    miss = abs(error)
    closeness = np.exp(_LIKE_IOU.dot(miss))
    rivals = [
        closeness,
        np.bincount(tracks, closeness)[tracks],
        np.bincount(detections, closeness)[detections],
        1 / np.bincount(detections)[detections],
        1 / np.bincount(tracks)[tracks],
    ]
    differences = [
        error,
        error / (track[_SPREAD] + miss * _TAIL),
        track[_HINT] / size,
        track[_MOVE] / size,
        seen[2:] - track[_HABIT],
        weakness - track[_LAST_WEAKNESS],
    ]
    return Pairs(
        tracks,
        detections,
        closeness,
        np.concatenate([*differences, np.array(rivals, np.float32), weakness, track[_PROFILE]]),
    )


def _in_reach(poses: np.ndarray, reach: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, ...]:
    """Few boxes are quickest compared all at once. A crowd is swept along x, at about the same cost for each box."""
    if poses.shape[1] * seen.shape[1] <= _FEW_PAIRS:
        near = abs(seen[:, None] - poses[:, :, None]) < reach[:, :, None]
        return (near[0] & near[1] & near[3]).nonzero()
    tracks, detections = within(seen[0], poses[0] - reach[0], poses[0] + reach[0])
    for row in (1, 3):
        near = (abs(seen[row][detections] - poses[row][tracks]) < reach[row][tracks]).nonzero()[0]
        tracks, detections = tracks[near], detections[near]
    return tracks, detections


def log_odds(layers: list[Array], inputs: Array, xp: Any = np) -> Array:
    """Of each pair being one object, against the track being unseen and the detection new.

    The first layer mixes the differences into edges, hinted errors and the like. Their sizes go on with them.
    """
    mixed, sizes = squash(layers[0] @ inputs[:DIFFERENCES], xp)
    return forward(layers[1:], xp.concatenate([mixed, sizes, inputs[DIFFERENCES:]]))[0]
