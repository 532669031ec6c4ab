"""Boxes, labels and trails on a picture, with the lines and zones and their counts."""

import colorsys
from collections import deque
from typing import TYPE_CHECKING

import cv2
import numpy as np

from edgetrack.analytics import Line, Standing
from edgetrack.frame import Frame

if TYPE_CHECKING:
    from edgetrack.analytics import Counter

TRAIL_SECONDS = 2.0
GOLDEN_RATIO = 0.618034  # steps of it keep neighbouring IDs far apart in hue
FONT = cv2.FONT_HERSHEY_SIMPLEX
LINE_COLOUR, ZONE_COLOUR = (255, 214, 0), (0, 220, 255)
ARROW = 70  # pixels, at a scale of 1


def colour_of(track: int) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(track * GOLDEN_RATIO % 1, 0.6, 1))


def tag(image: np.ndarray, text: str, corner: tuple[int, int], scale: float, colour: tuple[int, ...]) -> None:
    """Black text on a patch of colour, up and to the right of `corner`."""
    (width, height), descent = cv2.getTextSize(text, FONT, scale, 1)
    left, bottom = max(corner[0], 0), max(corner[1], height + descent + 2)
    cv2.rectangle(image, (left, bottom - height - descent - 2), (left + width + 4, bottom), colour, cv2.FILLED)
    cv2.putText(image, text, (left + 2, bottom - descent), FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)


def draw_shape(image: np.ndarray, shape: Standing, scale: float, thickness: int) -> None:
    points = np.array(shape.points)
    colour = LINE_COLOUR if shape.kind == Line.kind else ZONE_COLOUR
    cv2.polylines(image, [points.round().astype(np.int32)], shape.kind != Line.kind, colour, thickness, cv2.LINE_AA)
    if shape.kind == Line.kind:
        middle, arrow = points.mean(0), np.array(Line(shape.name, shape.points).arrow)
        tail, tip = np.array([middle, middle + ARROW * scale * arrow], int).tolist()
        cv2.arrowedLine(image, tail, tip, colour, thickness, cv2.LINE_AA, tipLength=0.35)
        text = f"{shape.name}: {shape.total('in')} in, {shape.total('out')} out"
    else:
        text = f"{shape.name}: {shape.occupancy} inside, {shape.total('enter')} entered"
    x, y = points[0].astype(int).tolist()
    room = image.shape[1] - cv2.getTextSize(text, FONT, scale, 1)[0][0] - 5
    tag(image, text, (min(x, room), min(y, image.shape[0] - 1)), scale, colour)


class Annotator:
    def __init__(self, counter: "Counter | None" = None) -> None:
        self.counter = counter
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
            tag(image, text, (x1, y1), scale, colour)
        for shape in self.counter.standings() if self.counter else ():
            draw_shape(image, shape, 1.25 * scale, thickness)
        self.forget_before(frame.time - TRAIL_SECONDS)
        return image

    def forget_before(self, time: float) -> None:
        for track, trail in list(self.trails.items()):
            while trail and trail[0][0] < time:
                trail.popleft()
            if not trail:
                del self.trails[track]
