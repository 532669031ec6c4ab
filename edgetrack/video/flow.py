"""Sparse optical flow: how boxes, and the camera, move from one grey picture to another."""

import cv2
import numpy as np

from edgetrack.video.picture import Size

FLOW_PIXELS = 640 * 360
WINDOW = (11, 11)
LEVELS = 3
STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
MIN_BOX_POINTS = 3
MIN_CAMERA_POINTS = 8


def grid(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(across, down), -1).reshape(-1, 2)


BOX_POINTS = grid(np.linspace(0.3, 0.7, 3), np.linspace(0.15, 0.6, 4))  # the middle is seldom background, or legs
CAMERA_POINTS = grid(np.linspace(0.05, 0.95, 10), np.linspace(0.07, 0.93, 6))


def follow_points(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's new place, and whether it was found."""
    starts = points.astype(np.float32).reshape(-1, 1, 2)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, starts, starts.copy(), winSize=WINDOW, maxLevel=LEVELS, criteria=STOP
    )
    return ends.reshape(points.shape), found.reshape(points.shape[:-1]).astype(bool)


def median(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Of `values` [boxes, points, d] over each box's counted points; 0 where there are none."""
    count, rows = counted.sum(1), np.arange(len(values))
    ranked = np.sort(np.where(counted[..., None], values, np.inf), axis=1)
    return np.where(count[:, None] > 0, (ranked[rows, (count - 1) // 2] + ranked[rows, count // 2]) / 2, 0)


class Flow:
    """Takes and gives pixels of the picture, and works on grey copies of `size`."""

    def __init__(self, picture: Size) -> None:
        shrink = min((FLOW_PIXELS / (picture[0] * picture[1])) ** 0.5, 1)
        self.size = max(round(picture[0] * shrink), 2), max(round(picture[1] * shrink), 2)
        self.scale = np.divide(self.size, picture)
        self.picture = picture

    def carry(self, before: np.ndarray, after: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Move each box by the median shift of its points. One with nothing to follow stays put."""
        if not len(boxes):
            return boxes
        starts = (boxes[:, None, :2] + (boxes[:, None, 2:] - boxes[:, None, :2]) * BOX_POINTS) * self.scale
        ends, found = follow_points(before, after, starts)
        medians = median(ends - starts, found)
        medians[found.sum(1) < MIN_BOX_POINTS] = 0
        return boxes + np.tile(medians / self.scale, 2)

    def camera_motion(self, before: np.ndarray, after: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        """The 2x3 affine of the background outside `boxes`; None where there is too little to tell."""
        points = CAMERA_POINTS * self.picture
        covered = ((points[:, None] >= boxes[:, :2]) & (points[:, None] <= boxes[:, 2:])).all(2).any(1)
        points = points[~covered]
        if len(points) < MIN_CAMERA_POINTS:
            return None
        ends, found = follow_points(before, after, points * self.scale)
        if found.sum() < MIN_CAMERA_POINTS:
            return None
        motion, agree = cv2.estimateAffinePartial2D(
            points[found], ends[found] / self.scale, ransacReprojThreshold=1.5 / self.scale[0], maxIters=100
        )
        return motion if motion is not None and agree.sum() >= MIN_CAMERA_POINTS else None
