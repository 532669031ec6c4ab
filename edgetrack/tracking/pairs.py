"""Which detections lie near which tracks, and how likely each such pair is to be one object."""

from typing import Any, NamedTuple

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.boxes import within
from edgetrack.tracking.network import ONE, Array, constant, forward, squash

DIFFERENCES = 16
CONTEXT = 6 + at.PROFILE.stop - at.PROFILE.start

# A track looks this far, in its own units: a floor, plus so many spreads, up to a limit.
_FLOOR, _SPREADS, _LIMIT = constant([[0.8], [0.35], [0.65], [0.45]]), constant(5), constant(8)
_TAIL = constant(0.15)  # bounds the error in spreads, which would otherwise swamp what it is mixed with
_FEW_PAIRS = 1000
_LIKE_IOU = constant([-2, -2, -1, -1])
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
    tracks, detections = _in_reach(table[at.POSE], reach, found[at.FOUND_POSE, :-1])
    if awake is not None:
        tracks, detections = tracks[awake[tracks]], detections[awake[tracks]]

    track = table[at.POSE.start : at.MOVE.stop].take(tracks, 1)
    seen = found[: at.FOUND_WEAKNESS + 1].take(detections, 1)
    unit, weakness = track[_UNIT], seen[at.FOUND_WEAKNESS :]
    error = (seen[at.FOUND_POSE] - track[:4]) / unit
    size, miss = unit[:2], abs(error)
    closeness = np.exp(_LIKE_IOU.dot(miss))
    rivals = np.empty((4, len(tracks)), np.float32)
    rivals[0] = np.bincount(tracks, closeness)[tracks]
    rivals[1] = np.bincount(detections, closeness)[detections]
    rivals[2] = np.bincount(detections)[detections]
    rivals[3] = np.bincount(tracks)[tracks]
    np.reciprocal(rivals[2:], out=rivals[2:])
    inputs = [
        error,
        error / (track[_SPREAD] + miss * _TAIL),
        track[_HINT] / size,
        track[_MOVE] / size,
        seen[2:] - track[_HABIT],
        weakness - track[_LAST_WEAKNESS : _LAST_WEAKNESS + 1],
        closeness[None],
        rivals,
        weakness,
        track[_PROFILE],
    ]
    return Pairs(tracks, detections, closeness, np.concatenate(inputs))


def _in_reach(poses: np.ndarray, reach: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, ...]:
    """Few boxes are quickest compared all at once. A crowd is swept along x, at about the same cost for each box."""
    if poses.shape[1] * seen.shape[1] <= _FEW_PAIRS:
        return _in_ellipsoid(seen[:, None] - poses[:, :, None], reach[:, :, None])
    tracks, detections = within(seen[0], poses[0] - reach[0], poses[0] + reach[0])
    (near,) = _in_ellipsoid(seen.take(detections, 1) - poses.take(tracks, 1), reach.take(tracks, 1))
    return tracks[near], detections[near]


def _in_ellipsoid(offsets: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, ...]:
    offsets /= reach
    offsets *= offsets
    return (np.add.reduce(offsets) < ONE).nonzero()


def log_odds(layers: list[Array], inputs: Array, xp: Any = np) -> Array:
    """Of each pair being one object, against the track being unseen and the detection new.

    The first layer mixes the differences into edges, hinted errors and the like. Their sizes go on with them.
    """
    mixed, sizes = squash(forward(layers[:1], inputs[:DIFFERENCES], xp), xp)
    return forward(layers[1:], xp.concatenate([mixed, sizes, inputs[DIFFERENCES:]]), xp)[0]
