"""The motion filter: the shape of a Kalman filter, with gains chosen by a small recurrent network.

Every gain lies between 0 and 1, so a box only ever moves part of the way towards what was seen.
"""

from typing import Any

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.network import HALF, Array, forward, squash

SWAY_SECONDS, COURSE_SECONDS = 0.5, 10.0
GAINS = 32
INPUT_SIZE = 20 + at.CUES.stop - at.CUES.start + at.PROFILE.stop - at.PROFILE.start
OUTPUT_SIZE = GAINS + at.HIDDEN_SIZE + at.HIDDEN.stop - at.NOISE.start

# However long a pose is extrapolated, its box stays finite and keeps a size.
_SMALLEST, _LARGEST, _FURTHEST = np.array(-14, np.float32), np.array(22, np.float32), 2e9


def squeeze(seconds: Array) -> Array:
    """A duration as the networks take it: from 0 to 1."""
    return seconds / (seconds + 0.25)


def travel(table: Array, step: Array) -> Array:
    """How far each pose moves in `step` seconds. The step is damped, so a long silence flings nothing away."""
    sway, course = step / (1 + step / SWAY_SECONDS), step / (1 + step / COURSE_SECONDS)
    return table[at.SWAY] * sway + table[at.COURSE] * course


def spread(noise: Array, step: Array, xp: Any = np) -> Array:
    """The expected error of the prediction after `step` seconds, [4, n], in units."""
    parts = xp.exp(noise * 4 - 3)
    return parts[:4] + parts[4:] * (6 * step)


def predict(table: np.ndarray, step: float, camera: np.ndarray | None) -> None:
    """Move every track on by `step` seconds, and into the new frame's coordinates."""
    move, pose, log_size = travel(table, step), table[at.POSE], table[at.LOG_SIZE]
    pose += move
    if camera is not None:
        follow_camera(pose, camera)
    np.minimum(np.maximum(log_size, _SMALLEST), _LARGEST, out=log_size)
    np.exp(log_size, out=table[at.UNIT.start : at.UNIT.start + 2])
    table[at.MOVE] = move[:2]
    table[at.SPREAD] = spread(table[at.NOISE], step)
    gap = table[at.GAP]
    gap += step
    table[at.STALENESS] = squeeze(gap)


def follow_camera(pose: np.ndarray, affine: np.ndarray) -> None:
    pose[:2] = (affine[:, :2] @ pose[:2] + affine[:, 2:]).clip(-_FURTHEST, _FURTHEST)
    pose[2:] += 0.5 * np.log(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0])


def correct(layers: list[Array], table: Array, xp: Any = np) -> Array:
    """The FILTERED rows of every track, matched or not, in the light of this update."""
    pose, unit, hint, hidden, velocity = (
        table[at.POSE],
        table[at.UNIT],
        table[at.HINT],
        table[at.HIDDEN],
        table[at.VELOCITY],
    )
    hit = table[at.HIT]
    error = (table[at.SEEN] - pose) * hit
    fine = unit * 0.1
    moves, sizes = squash(xp.concatenate([error, hint, velocity]) / xp.concatenate([fine, fine[:2], unit, unit]), xp)
    outputs = xp.tanh(forward(layers, xp.concatenate([moves, sizes[:6], table[at.CUES], table[at.PROFILE]])))
    half = xp.asarray(HALF)
    gains = outputs[: GAINS + at.HIDDEN_SIZE] * half + half
    opinion = outputs[GAINS + at.HIDDEN_SIZE :]

    # Sway, course, shown pose and pose each take their own share of the error, and of the hint.
    shares = gains[:16].reshape(4, 4, -1)
    change = shares * error
    of_centre = change[:, :2]
    of_centre += gains[16:24].reshape(4, 2, -1) * (hint - shares[:, :2] * (hint * hit))
    velocity = velocity * gains[24:32] + change[:2].reshape(8, -1) / (table[at.GAP] + 0.02)
    hidden = hidden + gains[GAINS:] * (opinion[-at.HIDDEN_SIZE :] - hidden)
    return xp.concatenate([velocity, pose + change[2], pose + change[3], opinion[: -at.HIDDEN_SIZE], hidden])
