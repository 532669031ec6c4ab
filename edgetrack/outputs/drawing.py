"""Boxes, labels and trails on a picture."""

import colorsys
from collections import deque

import cv2
import numpy as np

from edgetrack.frame import Frame

TRAIL_SECONDS = 2.0
GOLDEN_RATIO = 0.618034  # steps of it keep neighbouring IDs far apart in hue
FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(track: int) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(track * GOLDEN_RATIO % 1, 0.6, 1))


class Annotator:
    def __init__(self) -> None:
        self.trails: dict[int, deque[tuple[float, int, int]]] = {}

    def draw(self, frame: Frame) -> np.ndarray:
        image = frame.image
        scale = max(min(image.shape[:2]) / 1300, 0.35)
        thickness = max(round(3 * scale), 2)
        boxes = frame.tracks.boxes.clip(-(2**15), 2**15).round().astype(int).tolist()
        for track, label, (x1, y1, x2, y2) in zip(frame.tracks.ids.tolist(), frame.labels, boxes, strict=True):
            colour, text = colour_of(track), f"{label} {track}"
            trail = self.trails.setdefault(track, deque())
            trail.append((frame.time, (x1 + x2) // 2, y2))
            points = np.array([point[1:] for point in trail], np.int32)
            cv2.polylines(image, [points], False, colour, thickness, cv2.LINE_AA)
            cv2.rectangle(image, (x1, y1), (x2, y2), colour, thickness)
            (width, height), descent = cv2.getTextSize(text, FONT, scale, 1)
            left, bottom = max(x1, 0), max(y1, height + descent + 2)
            cv2.rectangle(image, (left, bottom - height - descent - 2), (left + width + 4, bottom), colour, cv2.FILLED)
            cv2.putText(image, text, (left + 2, bottom - descent), FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)
        self.forget_before(frame.time - TRAIL_SECONDS)
        return image

    def forget_before(self, time: float) -> None:
        for track, trail in list(self.trails.items()):
            while trail and trail[0][0] < time:
                trail.popleft()
            if not trail:
                del self.trails[track]
