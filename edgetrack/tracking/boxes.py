"""Box geometry."""

import numpy as np


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of each corner box in `a` [n, 4] with each in `b` [m, 4], as [n, m]."""
    first, second = (np.asarray(boxes, float).reshape(-1, 4).T for boxes in (a, b))
    return paired_iou(first[:, :, None], second[:, None, :])


def paired_iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of corner boxes laid out as [4, ...], element by element."""
    common = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0)
    size_a, size_b = a[2:] - a[:2], b[2:] - b[:2]
    shared = common[0] * common[1]
    return shared / np.maximum(size_a[0] * size_a[1] + size_b[0] * size_b[1] - shared, 1e-30)
