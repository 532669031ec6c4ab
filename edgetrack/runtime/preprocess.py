"""From a picture of any size to the network's input, and from the network's boxes back to the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgetrack.runtime.settings import Size

MAX_STRETCH = 1.07  # what rounding the sides to multiples of 32 can cause; past it, pad
# Not the mean colour: DETR takes that for the end of the picture, and measures its boxes partly from there.
PADDING = (0, 0, 0)


@dataclass(frozen=True)
class Letterbox:
    """The picture fills the top left of the input, with its shape kept."""

    picture: Size
    network: Size

    @property
    def content(self) -> Size:
        across, down = self.network[0] / self.picture[0], self.network[1] / self.picture[1]
        if max(across / down, down / across) <= MAX_STRETCH:
            return self.network
        scale = min(across, down)
        return max(round(self.picture[0] * scale), 1), max(round(self.picture[1] * scale), 1)

    def fit(self, image: np.ndarray) -> np.ndarray:
        """`image` is RGB: the picture, or a copy already scaled to `content`."""
        width, height = self.content
        if image.shape[:2] != (height, width):
            shrinks = image.shape[1] > width
            image = cv2.resize(image, self.content, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        below, beside = self.network[1] - height, self.network[0] - width
        if below or beside:
            image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=PADDING)
        return image

    def to_picture(self, corners: np.ndarray) -> np.ndarray:
        """`corners` are shares of the input."""
        return corners * np.tile(np.multiply(self.network, self.picture) / self.content, 2)
