"""Box geometry."""

import numpy as np

_CENTRE_AND_SIZE = np.array([[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [-1, 0, 1, 0], [0, -1, 0, 1]], np.float32)
_CORNERS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of each corner box in `a` [n, 4] with each in `b` [m, 4], as [n, m]."""
    first, second = (np.asarray(boxes, float).reshape(-1, 4).T for boxes in (a, b))
    return paired_iou(first[:, :, None], second[:, None, :])


def paired_iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of corner boxes laid out as [4, ...], element by element."""
    shared = _shared_area(a, b)
    return shared / np.maximum(_area(a) + _area(b) - shared, 1e-30)


def within(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with `low[i] <= values[j] < high[i]`, in order of i, without trying all pairs."""
    order = values.argsort(kind="stable")
    ranked = values[order]
    stop = ranked.searchsorted(high)
    counts = stop - ranked.searchsorted(low)
    owners = np.arange(len(low)).repeat(counts)
    return owners, order[np.arange(len(owners)) + (stop - counts.cumsum())[owners]]


def to_pose(corners: np.ndarray) -> np.ndarray:
    """From corners [4, n] to poses [4, n]: centre x, centre y, log width, log height."""
    pose = _CENTRE_AND_SIZE.dot(corners)
    np.log(pose[2:], out=pose[2:])
    return pose


def to_boxes(pose: np.ndarray) -> np.ndarray:
    """From poses [4, n] to corner boxes [n, 4]; in float64, so that a small box far away keeps its size."""
    plain = pose.astype(float)
    np.exp(plain[2:], out=plain[2:])
    return plain.T.dot(_CORNERS)


def hidden_share(boxes: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """How much of each corner box [n, 4] the `solid` ones hide. Of two boxes, the one that ends lower is in front."""
    first, second = within(boxes[:, 0], boxes[:, 0], boxes[:, 2])
    behind = boxes[first, 3] < boxes[second, 3]
    back, front = np.where(behind, first, second), np.where(behind, second, first)
    a, b = boxes[back].T, boxes[front].T
    counted = solid[front] & ((a[0] != b[0]) | (first < second))  # boxes that begin level are found both ways round
    return np.minimum(np.bincount(back, _shared_area(a, b) / _area(a) * counted, len(boxes)), 1)


def _shared_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    common = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0)
    return common[0] * common[1]


def _area(corners: np.ndarray) -> np.ndarray:
    return (corners[2] - corners[0]) * (corners[3] - corners[1])
