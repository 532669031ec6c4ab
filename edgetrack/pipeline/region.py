"""The part of the picture that is tracked. Detector, flow and tracker see that part alone."""

from dataclasses import replace

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.pipeline.settings import Corners
from edgetrack.runtime.settings import Size, spell
from edgetrack.tracking import Tracks


def size_of(roi: Corners) -> Size:
    return roi[2] - roi[0], roi[3] - roi[1]


class Region:
    """`roi` is in pixels of a picture of the size `whole`; None is all of it."""

    def __init__(self, whole: Size, roi: Corners | None) -> None:
        if roi and (roi[2] > whole[0] or roi[3] > whole[1]):
            raise EdgetrackError(
                f"the region {','.join(map(str, roi))} reaches outside the picture, which is {spell(whole)}.\n"
                "Write --roi as two corners inside it, x1,y1,x2,y2."
            )
        self.whole, self.roi, self.size = whole, roi, size_of(roi) if roi else whole

    def crop(self, picture: Size) -> list[float] | None:
        """The same part of a picture that may since have changed its size."""
        return np.multiply(self.roi, np.tile(np.divide(picture, self.whole), 2)).tolist() if self.roi else None

    def in_whole(self, tracks: Tracks) -> Tracks:
        return replace(tracks, boxes=tracks.boxes + np.tile(self.roi[:2], 2)) if self.roi else tracks
