"""Cut a part out of a picture, and bring it to a size."""

from collections.abc import Sequence

import cv2
import numpy as np

Size = tuple[int, int]  # width, height
Crop = Sequence[float]  # x1, y1, x2, y2


def cropped(image: np.ndarray, crop: Crop | None, whole: Size) -> np.ndarray:
    """`crop` is in pixels of a picture of size `whole`, of which `image` is a copy at any scale."""
    if crop is None:
        return image
    return image[span(crop[1], crop[3], whole[1], image.shape[0]), span(crop[0], crop[2], whole[0], image.shape[1])]


def span(start: float, end: float, of: int, length: int) -> slice:
    first = min(max(round(start * length / of), 0), length - 1)
    return slice(first, max(round(end * length / of), first + 1))


def scaled(image: np.ndarray, size: Size) -> np.ndarray:
    """Halving and then interpolating comes near to an area filter, at a fraction of its cost."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size)
