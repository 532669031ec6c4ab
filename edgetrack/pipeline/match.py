"""One key frame's update: all that is known of it goes to the tracker."""

import numpy as np

from edgetrack.runtime.postprocess import Detections
from edgetrack.runtime.settings import Size
from edgetrack.tracking import Tracker, Tracks
from edgetrack.video.patches import describe


def match(
    tracker: Tracker,
    found: Detections,
    time: float,
    looks: tuple[np.ndarray, Size] | None,
    carried: tuple[np.ndarray, np.ndarray] | None,
    camera: np.ndarray | None,
) -> Tracks:
    """`looks` is a scaled RGB copy of the picture that the boxes lie in, and that picture's size.

    `carried` is the known tracks' IDs, and their boxes where flow has brought them.
    """
    features = None
    if looks:
        rgb, picture = looks
        features = describe(rgb, found.boxes * np.tile(np.divide(rgb.shape[1::-1], picture), 2))
    if carried:
        tracker.guide(*carried)
    return tracker.update(found.boxes, found.scores, found.classes, features, time, camera)
