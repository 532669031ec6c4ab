"""Synthetic scenes for the tracker's tests and benchmarks."""

from dataclasses import dataclass

import numpy as np

from edgetrack.tracking.boxes import hidden_share


@dataclass
class Shot:
    truth: np.ndarray  # [k, 4] every walker's box
    walkers: np.ndarray  # [m] whom each detection shows; -1 for a false alarm
    boxes: np.ndarray
    scores: np.ndarray
    features: np.ndarray


def box(x: float, y: float = 100, width: float = 40, height: float = 100) -> list[float]:
    return [x, y, x + width, y + height]


def street(walkers: int = 20, seconds: float = 10, fps: float = 30, seed: int = 0) -> list[Shot]:
    """People who cross and hide one another, as a jittery detector sees them. Any number are equally dense."""
    rng = np.random.default_rng(seed)
    start = rng.uniform([0, 300], [80 * walkers, 800], (walkers, 2))
    velocity = rng.normal(0, [55, 10], (walkers, 2))
    stature, phase = rng.uniform(0.18, 0.22, walkers), rng.uniform(0, 6, (walkers, 1))
    clothes = rng.normal(size=(walkers + 1, 32))
    shots = []
    for time in np.arange(0, seconds, 1 / fps):
        feet = start + velocity * time + np.sin(phase + time) * [15, 3]
        size = (stature * (200 + np.maximum(feet[:, 1], 0)))[:, None] * [0.4, 1]
        truth = np.hstack([feet - size * [0.5, 1], feet + size * [0.5, 0]])
        hidden = hidden_share(truth, np.ones(walkers, bool))
        scores = np.minimum(0.95 - 0.7 * hidden**2 + rng.normal(0, 0.02, walkers), 1)
        seen = rng.permutation(((hidden < 0.75) & (rng.random(walkers) > 0.03)).nonzero()[0])
        boxes, scores = (truth + rng.normal(0, 0.02, truth.shape) * np.tile(size, 2))[seen], scores[seen]
        if rng.random() < 0.3:
            boxes = np.vstack([boxes, box(*rng.uniform([0, 200], [80 * walkers, 700]))])
            scores, seen = np.append(scores, rng.uniform(0.1, 0.4)), np.append(seen, -1)
        shots.append(Shot(truth, seen, boxes, scores, clothes[seen] + rng.normal(0, 0.4, (len(seen), 32))))
    return shots
