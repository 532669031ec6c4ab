"""The motion filter: the shape of a Kalman filter, with gains chosen by a small recurrent network.

Every gain lies between 0 and 1, so a box only ever moves part of the way towards what was seen.
"""

from typing import Any

import numpy as np

from edgetrack.tracking import layout as at
from edgetrack.tracking.network import HALF, Array, constant, forward, squash

SWAY_SECONDS, COURSE_SECONDS, HABIT_SECONDS = 0.5, 10.0, 1.5
GAINS = 32
INPUT_SIZE = 20 + at.CUES.stop - at.CUES.start + at.PROFILE.stop - at.PROFILE.start
OUTPUT_SIZE = GAINS + at.HIDDEN_SIZE + at.HIDDEN.stop - at.NOISE.start

# However long a pose is extrapolated, its box stays finite and keeps a size.
_SMALLEST, _LARGEST, _FURTHEST = constant(-14), constant(22), 2e9
_NOISE_RANGE, _NOISE_MIDDLE = constant(4), constant(-3)
_FINE = constant(0.1)  # of a unit: the scale on which the network sees errors
_LEAST_GAP = constant(0.02)  # seconds; keeps jitter between two close frames from looking like great speed


def squeeze(seconds: Array) -> Array:
    """A duration as the networks take it: from 0 to 1."""
    return seconds / (seconds + 0.25)


def travel(table: Array, step: Array) -> Array:
    """How far each pose moves in `step` seconds. The step is damped, so a long silence flings nothing away."""
    sway, course = step / (1 + step / SWAY_SECONDS), step / (1 + step / COURSE_SECONDS)
    return table[at.SWAY] * sway + table[at.COURSE] * course


def spread(noise: Array, step: Array, xp: Any = np) -> Array:
    """The expected error of the prediction after `step` seconds, [4, n], in units."""
    parts = xp.exp(noise * xp.asarray(_NOISE_RANGE) + xp.asarray(_NOISE_MIDDLE))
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
    clocks = table[at.CLOCKS]
    clocks += step
    table[at.STALENESS], table[at.PERIOD] = squeeze(clocks[0]), squeeze(step)
    table[at.HINT] = table[at.GUIDED] = table[at.BORN] = 0


def follow_camera(pose: np.ndarray, affine: np.ndarray) -> None:
    pose[:2] = (affine[:, :2] @ pose[:2] + affine[:, 2:]).clip(-_FURTHEST, _FURTHEST)
    pose[2:] += 0.5 * np.log(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0])


def note_sightings(table: np.ndarray, hit: np.ndarray, step: float) -> None:
    """After correction: bring the plain records of the matched tracks up to date."""
    table[at.GAP][hit] = 0
    habit, seen = table[at.HABIT], table[at.SEEN.start + 2 : at.SEEN_WEAKNESS + 1]
    habit += (seen - habit) * (table[at.HIT] * (step / (step + HABIT_SECONDS)))


def correct(layers: list[Array], table: Array, xp: Any = np) -> Array:
    """The FILTERED rows of every track, matched or not, in the light of this update."""
    pose, velocity, hidden = table[at.POSE], table[at.VELOCITY], table[at.HIDDEN]
    unit, hint, hit = table[at.UNIT], table[at.HINT], table[at.HIT]
    error = (table[at.SEEN] - pose) * hit
    fine, half = unit * xp.asarray(_FINE), xp.asarray(HALF)
    moves, sizes = squash(xp.concatenate([error, hint, velocity]) / xp.concatenate([fine, fine[:2], unit, unit]), xp)
    outputs = xp.tanh(forward(layers, xp.concatenate([moves, sizes[:6], table[at.CUES], table[at.PROFILE]]), xp))
    gains = outputs[: GAINS + at.HIDDEN_SIZE] * half + half
    verdict, proposal = outputs[GAINS + at.HIDDEN_SIZE : -at.HIDDEN_SIZE], outputs[-at.HIDDEN_SIZE :]

    # Sway, course, shown pose and pose each take their own share of the error, and of what that leaves of the hint.
    shares = gains[:16].reshape(4, -1)
    change = shares * error.reshape(-1)
    centre = 2 * len(hit)  # each of the four is one flat row here, which is quicker than three dimensions
    unexplained = hint.reshape(-1) - shares[:, :centre] * (hint * hit).reshape(-1)
    of_centre = change[:, :centre]
    of_centre += gains[16:24].reshape(4, -1) * unexplained
    change = change.reshape(16, -1)
    velocity = velocity * gains[24:32] + change[:8] / (table[at.GAP] + xp.asarray(_LEAST_GAP))
    hidden = hidden + gains[GAINS:] * (proposal - hidden)
    return xp.concatenate([velocity, pose + change[8:12], pose + change[12:], verdict, hidden])
