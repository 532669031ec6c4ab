"""The part of the picture that is tracked. Detector, flow and tracker see that part alone."""

from dataclasses import replace

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.pipeline.settings import Corners
from edgetrack.runtime.settings import Size, spell
from edgetrack.tracking import Tracks


def size_of(roi: Corners) -> Size:
    return roi[2] - roi[0], roi[3] - roi[1]


def rescaled(roi: Corners, old: Size, new: Size) -> list[float]:
    return np.multiply(roi, np.tile(np.divide(new, old), 2)).tolist()


class Region:
    """`roi` is in pixels of a picture of the size `drawn_at`, or else `whole`. None is all of it."""

    def __init__(self, whole: Size, roi: Corners | None, drawn_at: Size | None = None) -> None:
        drawn_at = drawn_at or whole
        if roi and (roi[2] > drawn_at[0] or roi[3] > drawn_at[1]):
            raise EdgetrackError(
                f"the region {','.join(map(str, roi))} reaches outside the picture, which is {spell(drawn_at)}.\n"
                "Write --roi as two corners inside it, x1,y1,x2,y2."
            )
        if roi:
            x1, y1, x2, y2 = map(round, rescaled(roi, drawn_at, whole))
            roi = x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)
        self.whole, self.roi, self.size = whole, roi, size_of(roi) if roi else whole

    def crop(self, picture: Size) -> list[float] | None:
        """The same part of a picture that may since have changed its size."""
        return rescaled(self.roi, self.whole, picture) if self.roi else None

    def in_whole(self, tracks: Tracks) -> Tracks:
        return replace(tracks, boxes=tracks.boxes + np.tile(self.roi[:2], 2)) if self.roi else tracks
