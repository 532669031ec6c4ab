"""Saved detections in place of the engine."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation.detections import read_detections
from edgetrack.pipeline.gaps import LONGEST_GAP
from edgetrack.pipeline.steps import Step, Steps
from edgetrack.runtime.postprocess import Detections


class Saved:
    def __init__(self, path: Path) -> None:
        self.path, self.rows = path, read_detections(path)
        self.last_frame = int(self.rows.frames.max(initial=0))

    @property
    def fps(self) -> float | None:
        frames, times = self.rows.frames, self.rows.times
        if times is None or not len(times) or times[-1] <= times[0]:
            return None
        return float((frames[-1] - frames[0]) / (times[-1] - times[0]))

    def on_frame(self, number: int, wanted: Sequence[int]) -> Detections:
        rows = np.arange(*np.searchsorted(self.rows.frames, [number, number + 1]))
        rows = rows[np.isin(self.rows.classes[rows], wanted)]
        return Detections(self.rows.boxes[rows], self.rows.scores[rows], self.rows.classes[rows])

    def attach(self, steps: Steps, wanted: Sequence[int], limit: int | None) -> Steps:
        number = 0
        with closing(steps):
            for step in steps:
                number = step.number
                if step.rgb is not None:
                    step.detections = self.on_frame(number, wanted)
                yield step
        if number < self.last_frame and number != limit:
            raise EdgetrackError(
                f"{self.path} goes on to frame {self.last_frame}, but the video ends at {number}.\n"
                "Check that they belong together, and that frames count from 1."
            )

    def alone(self, wanted: Sequence[int], fps: float, limit: int | None, retimed: bool) -> Steps:
        frames, first = np.unique(self.rows.frames, return_index=True)
        times = (frames - 1) / fps if retimed or self.rows.times is None else self.rows.times[first]
        if (backwards := np.flatnonzero(np.diff(times) <= 0)).size:
            raise EdgetrackError(
                f"in {self.path}, frame {frames[backwards[0] + 1]} is no later than the one before.\n"
                "Mend its time, or pass --fps to go by frame numbers."
            )
        for number, time in self.visits(frames.tolist(), times.tolist(), round(LONGEST_GAP * fps) + 1):
            if limit and number > limit:
                return
            yield Step(number, time, detections=self.on_frame(number, wanted))

    @staticmethod
    def visits(frames: list[int], times: list[float], patience: int) -> Iterator[tuple[int, float]]:
        """Frames with detections, and empty ones for as long as a track could show on them."""
        for index, (number, time) in enumerate(zip(frames, times, strict=True)):
            yield number, time
            if index + 1 < len(frames):
                gap = frames[index + 1] - number
                for later in range(1, min(gap, patience)):
                    yield number + later, time + (times[index + 1] - time) * later / gap
