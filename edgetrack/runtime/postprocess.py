"""From the network's raw outputs to scored boxes."""

import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from edgetrack.runtime.card import ModelCard
from edgetrack.runtime.preprocess import Letterbox
from edgetrack.tracking.boxes import iou

log = logging.getLogger("edgetrack")

MIN_SCORE = 0.1
REPEAT_OVERLAP = 0.7
RENAMED_OVERLAP = 0.9  # one object as both car and truck; a rider and a bicycle overlap far less
CROWDED = 0.9  # the share of the queries in use, from which objects may be going without
FEW_QUERIES = 10  # a model with fewer is made for a fixed number of objects

# From tracks' memories and expected boxes, to their boxes in this picture and the chance that each is there.
Refind = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Detections(NamedTuple):
    boxes: np.ndarray  # corners, in pixels of the picture
    scores: np.ndarray
    classes: np.ndarray
    identities: np.ndarray | None = None  # unit rows
    refind: Refind | None = None


def class_chances(logits: np.ndarray) -> np.ndarray:
    """Queries by classes, without the column for "nothing"."""
    weights = np.exp(logits.astype(np.float64) - logits.max(-1, keepdims=True))
    return (weights / weights.sum(-1, keepdims=True))[:, :-1]


def log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(1e-9, 1 - 1e-9)
    return np.log(chances / (1 - chances))


def decode(
    outputs: dict[str, np.ndarray], card: ModelCard, letterbox: Letterbox, wanted: Sequence[int] | None = None
) -> Detections:
    """The detections of the `wanted` classes, best first."""
    numbers = np.arange(len(card.classes)) if wanted is None else np.asarray(wanted)
    chances = class_chances(outputs["logits"][0])
    if np.count_nonzero(chances.sum(1) > 0.5) >= max(CROWDED * len(chances), FEW_QUERIES):
        report_crowd(len(chances))
    chances = chances[:, numbers]
    # A query torn between car and truck is still sure of an object, so the wanted classes' chances add up.
    scores = chances.sum(1)
    if card.score_map:
        scores = np.interp(log_odds(scores), *np.transpose(card.score_map))
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= MIN_SCORE)]
    boxes = letterbox.to_picture(corners_of(outputs["boxes"][0, order]))
    classes = numbers[chances[order].argmax(1)]
    keep = distinct(boxes, classes) & (boxes[:, :2] < np.minimum(boxes[:, 2:], letterbox.picture)).all(1)
    identities = outputs["identities"][0, order[keep]] if "identities" in outputs else None
    return Detections(boxes[keep], scores[order][keep], classes[keep], identities)


def corners_of(boxes: np.ndarray) -> np.ndarray:
    centres, sizes = np.hsplit(boxes, 2)
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


@cache
def report_crowd(queries: int) -> None:
    log.warning(f"the model finds at most {queries} objects, and a frame is near that. Narrow the view with --roi.")


def distinct(boxes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Which boxes, sorted best first, repeat no better box."""
    repeats = np.triu(iou(boxes, boxes) > np.where(classes[:, None] == classes, REPEAT_OVERLAP, RENAMED_OVERLAP), 1)
    keep = np.ones(len(boxes), bool)
    for better in np.flatnonzero(repeats.any(1)):
        if keep[better]:
            keep &= ~repeats[better]
    return keep
