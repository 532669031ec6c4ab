"""Offline gap filling: where a track is lost and found again, draw its box across the frames between."""

from collections import deque

import numpy as np

from edgetrack.pipeline.follow import Tracked
from edgetrack.pipeline.spans import joined
from edgetrack.pipeline.steps import Step
from edgetrack.pipeline.upstream import until_failure
from edgetrack.tracking import Tracks

LONGEST_GAP = 1.5  # seconds


class Held:
    def __init__(self, step: Step, tracks: Tracks) -> None:
        self.step, self.tracks, self.fills = step, tracks, list[Tracks]()

    def filled(self) -> tuple[Step, Tracks]:
        return self.step, joined(self.tracks, *self.fills) if self.fills else self.tracks


def fill_gaps(tracked: Tracked) -> Tracked:
    held: deque[Held] = deque()
    with until_failure(tracked) as arriving:
        for step, tracks in arriving:
            while held and step.time - held[0].step.time > LONGEST_GAP:
                yield held.popleft().filled()
            bridge(list(held), step.time, tracks)
            held.append(Held(step, tracks))
        yield from map(Held.filled, held)


def bridge(held: list[Held], now: float, tracks: Tracks) -> None:
    missing = np.setdiff1d(tracks.ids, held[-1].tracks.ids, assume_unique=True) if held else tracks.ids
    for index in reversed(range(len(held) - 1)):
        if not len(missing):
            return
        last = held[index]
        ids, _, rows = np.intersect1d(missing, last.tracks.ids, assume_unique=True, return_indices=True)
        if not len(ids):
            continue
        missing = np.setdiff1d(missing, ids, assume_unique=True)
        start, end = last.tracks.boxes[rows], tracks.boxes[np.searchsorted(tracks.ids, ids)]
        for between in held[index + 1 :]:
            boxes = start + (end - start) * (between.step.time - last.step.time) / (now - last.step.time)
            between.fills.append(
                Tracks(ids, boxes, last.tracks.scores[rows], last.tracks.classes[rows], np.full(len(ids), -1))
            )
