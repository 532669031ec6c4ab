"""Frames from the paths of feet."""

import numpy as np

from edgetrack.frame import Frame
from edgetrack.tracking import Tracks

CLASSES = ["person", "car", "truck", "cell phone"]
FPS = 10


def frame(time, feet, size=(40, 100), **fields):
    """`feet` maps each ID to x, y and perhaps a class."""
    points = np.array([foot[:2] for foot in feet.values()], float).reshape(-1, 2)
    boxes = np.tile(points, 2) + np.array([-size[0] / 2, -size[1], size[0] / 2, 0])
    classes = np.array([CLASSES.index(foot[2]) if len(foot) > 2 else 0 for foot in feet.values()], int)
    tracks = Tracks(np.array(list(feet), int), boxes, np.ones(len(feet)), classes, np.arange(len(feet)))
    return Frame(round(time * FPS) + 1, time, tracks, CLASSES, **fields)


def path(*corners, step=10):
    points = [corners[0]]
    for start, end in zip(corners, corners[1:], strict=False):  # noqa: RUF007
        points += np.linspace(start, end, int(np.hypot(*np.subtract(end, start)) // step) + 2)[1:].tolist()
    return points


def walk(*corners, track=1, label="person"):
    return [{track: (*point, label)} for point in path(*corners)]


def nobody(seconds):
    return [{}] * round(seconds * FPS)


def play(counter, scenes, **options):
    events = [event for n, feet in enumerate(scenes) for event in counter.update(frame(n / FPS, feet, **options))]
    return events + counter.finish()


def kinds(counter, scenes):
    return [event.event for event in play(counter, scenes)]
