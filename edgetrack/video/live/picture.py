"""A live frame, read where the capture process left it, and converted only as far as is asked."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from edgetrack.video.live.messages import Layout, Size
from edgetrack.video.scaling import Crop, cropped, scaled


@dataclass(frozen=True, eq=False)
class LivePicture:
    number: int  # from 1; dropped frames use up theirs
    time: float  # time.monotonic(), when it was decoded
    utc: float  # time.time(), likewise
    connection: int  # from 1, and one more after each outage
    layout: Layout = field(repr=False)
    pixels: np.ndarray = field(repr=False)

    @property
    def size(self) -> Size:
        return self.layout.source

    def gray(self, size: Size, crop: Crop | None = None) -> np.ndarray:
        """`crop` is in pixels of the source."""
        return self.plane(0, size, crop)

    def rgb(self, size: Size, crop: Crop | None = None) -> np.ndarray:
        yuv = cv2.merge([self.plane(index, size, crop) for index in range(3)])
        return cv2.transform(yuv, to_rgb(self.layout.bt709, self.layout.full_range))

    def plane(self, index: int, size: Size, crop: Crop | None) -> np.ndarray:
        offset, width, height, stride = self.layout.planes()[index]
        plane = self.pixels[offset : offset + height * stride].reshape(height, stride)[:, :width]
        return scaled(cropped(plane, crop, self.size), size)


@cache
def to_rgb(bt709: bool, full_range: bool) -> np.ndarray:
    """The 3x4 affine map from Y, U and V."""
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.stack([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    black, ranges = (0, [255, 255, 255]) if full_range else (16, [219, 224, 224])
    matrix = np.linalg.inv(to_yuv) * 255 / ranges
    return np.c_[matrix, -matrix @ [black, 128, 128]].astype(np.float32)
