"""A cheap description of what is inside each box, for detectors that give no features."""

import cv2
import numpy as np

BANDS, BINS = 4, 64


def describe(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Colour histograms of horizontal bands of each box in an RGB picture, as unit rows [n, d]."""
    boxes = np.nan_to_num(np.asarray(boxes, np.float32).reshape(-1, 4))
    count = len(boxes)
    if not count:
        return np.zeros((0, BANDS * BINS), np.float32)
    x = boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * np.linspace(0.25, 0.75, 8, dtype=np.float32)
    y = boxes[:, 1:2] + (boxes[:, 3:] - boxes[:, 1:2]) * np.linspace(0.05, 0.95, 32, dtype=np.float32)
    pixels = cv2.remap(image, np.tile(x, 32), y.repeat(8, 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) >> 6
    colours = (pixels[..., 0] * 16 + pixels[..., 1] * 4 + pixels[..., 2]).reshape(count * BANDS, -1)
    counts = np.bincount((colours + BINS * np.arange(count * BANDS)[:, None]).ravel(), minlength=count * BANDS * BINS)
    return np.sqrt(counts.reshape(count, -1) / 256).astype(np.float32)
