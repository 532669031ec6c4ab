"""How many objects a run saw, and how fast it went."""

import time
from collections import Counter

from edgetrack.frame import Frame


class Summary:
    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.frames = 0
        self.labels: dict[int, str] = {}  # a track's class is a vote, so the latest counts

    def add(self, frame: Frame) -> None:
        self.frames += 1
        self.labels.update(zip(frame.tracks.ids.tolist(), frame.labels, strict=True))

    @property
    def fps(self) -> float:
        return self.frames / (time.perf_counter() - self.started)

    def __str__(self) -> str:
        kinds = ", ".join(f"{count} {label}" for label, count in Counter(self.labels.values()).most_common())
        seconds = time.perf_counter() - self.started
        return f"{self.frames} frames in {seconds:.1f} s, {self.fps:.1f} FPS. Tracks: {kinds or 'none'}."
