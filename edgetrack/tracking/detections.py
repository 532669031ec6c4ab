"""Checks what a detector hands over, and puts it in the tracker's terms."""

import logging
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgetrack.tracking import layout as at
from edgetrack.tracking.boxes import to_pose
from edgetrack.tracking.memory import Looks
from edgetrack.tracking.network import ONE

log = logging.getLogger("edgetrack")

MIN_SIZE, MAX_COORDINATE = 1e-6, 1e9  # what float32 arithmetic on areas can bear
_BLANK = np.array([[0], [0], [1], [1], [0]], np.float32)
_LOWEST_PEAK = 0.4  # so that a scene with nothing but faint false alarms does not make them look confident
_PEAK_FADE = 0.5 ** (1 / 100_000)  # for each frame that has detections


class Detections(NamedTuple):
    table: np.ndarray  # [FOUND_ROWS, m + 1], as `layout` says
    rows: np.ndarray  # [m + 1] in the caller's arrays, and then -1
    classes: np.ndarray | None  # [m]
    looks: Looks | None


class Intake:
    """Remembers what must outlast a frame: the detector's range of scores, and how much bad input there has been."""

    def __init__(self) -> None:
        self._peak = _LOWEST_PEAK
        self._feature_size: int | None = None
        self._faults: dict[str, int] = {}

    def detections(
        self, boxes: ArrayLike, scores: ArrayLike, classes: ArrayLike | None, features: ArrayLike | None
    ) -> Detections:
        corners = as_boxes(boxes).T
        count = corners.shape[1]
        scores = _one_per_box("scores", np.asarray(scores, np.float32), count)
        features = None if features is None or not count else self._features(features, count)
        if classes is not None:
            classes = _one_per_box("classes", np.asarray(classes), count)
            if count and classes.dtype.kind not in "biuf":
                raise ValueError(f"classes must be integers, not {classes.dtype}")
            if classes.dtype.kind == "f":
                scores = np.where(np.isfinite(classes), scores, np.float32("nan"))

        # A row for each corner and one for the score. The last column is the blank that the table ends with.
        given = _BLANK.repeat(count + 1, 1)
        given[:4, :-1], given[4, :-1] = corners, scores
        rows = np.arange(count + 1)
        rows[-1] = -1
        if not _all_usable(given):
            good = usable(given)
            self._report(f"left out detection rows {rows[~good][:10].tolist()}", "not finite, empty or inverted")
            rows, given = rows[good], given[:, good]
            classes = None if classes is None else classes[good[:-1]]
            features = None if features is None else features[good[:-1]]
        table = self._table(given)
        looks = None if features is None else Looks.of(features, table)
        return Detections(table, rows, None if classes is None else classes.astype(np.int64), looks)

    def _table(self, given: np.ndarray) -> np.ndarray:
        scores = given[4]
        if len(scores) > 1:
            self._peak = max(self._peak * _PEAK_FADE, scores.item(scores.argmax()), _LOWEST_PEAK)
        table = np.zeros((at.FOUND_ROWS, len(scores)), np.float32)
        table[at.FOUND_POSE] = to_pose(given[:4])
        np.sqrt(np.minimum(abs(scores / self._peak - ONE), ONE), out=table[at.FOUND_WEAKNESS])
        table[at.FOUND_SCORE] = scores
        table[at.FOUND_REAL, :-1] = 1
        return table

    def camera_motion(self, motion: ArrayLike) -> np.ndarray | None:
        affine = np.asarray(motion, float)
        if affine.shape not in ((2, 3), (3, 3)):
            raise ValueError(f"camera_motion must be a 2x3 affine matrix, not of shape {affine.shape}")
        (a, b, _), (c, d, _) = affine[:2].tolist()
        if np.abs(affine).max() < MAX_COORDINATE and 0.01 < a * d - b * c < 100:
            return affine[:2]
        self._report("ignored camera_motion", "not finite, mirrored or collapsed")
        return None

    def _features(self, features: ArrayLike, count: int) -> np.ndarray:
        features = np.asarray(features, np.float32)
        if features.ndim != 2 or len(features) != count or not features.shape[1]:
            raise ValueError(f"features must have shape ({count}, d), a row for each box, not {features.shape}")
        self._feature_size = self._feature_size or features.shape[1]
        if features.shape[1] != self._feature_size:
            raise ValueError(f"features had {self._feature_size} columns before, and now have {features.shape[1]}")
        broken = ~np.isfinite(features).all(1)
        if broken.any():
            self._report(f"ignored the features of rows {broken.nonzero()[0][:10].tolist()}", "not finite")
            return np.where(broken[:, None], np.float32(0), features)
        return features

    def _report(self, action: str, fault: str) -> None:
        """Warn the 1st, 10th, 100th... time, so that a faulty detector cannot fill a disk with logs."""
        times = self._faults[fault] = self._faults.get(fault, 0) + 1
        if str(times).rstrip("0") == "1":
            log.warning("%s: %s (frames with this fault so far: %d)", action, fault, times)


def as_boxes(boxes: ArrayLike) -> np.ndarray:
    boxes = np.asarray(boxes, np.float32)
    if boxes.ndim == 2 and boxes.shape[1] == 4:
        return boxes
    if boxes.ndim and not len(boxes):
        return boxes.reshape(0, 4)
    raise ValueError(f"boxes must have shape (n, 4), as x1, y1, x2, y2, not {boxes.shape}")


def usable(given: np.ndarray) -> np.ndarray:
    """Which columns are finite, and have a size. Their first four rows are corners."""
    tame = abs(given) < MAX_COORDINATE
    corners = np.where(tame[:4], given[:4], 0)
    return np.logical_and(tame.all(0), (corners[2:] - corners[:2] > MIN_SIZE).all(0))


def _all_usable(given: np.ndarray) -> bool:
    """`usable(given).all()` in a third of the time. `argmax` stops at a NaN."""
    far = abs(given)
    if not far.item(far.argmax()) < MAX_COORDINATE:
        return False
    sizes = given[2:4] - given[:2]
    return sizes.item(sizes.argmin()) > MIN_SIZE


def _one_per_box(name: str, values: np.ndarray, count: int) -> np.ndarray:
    if values.shape != (count,) and (count or values.size):
        raise ValueError(f"{name} must have shape ({count},), one for each box, not {values.shape}")
    return values if count else values.reshape(0)
