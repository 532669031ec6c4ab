"""How many objects a run saw, and how fast it went."""

import time
from bisect import bisect_left
from collections import Counter
from itertools import accumulate

from edgetrack.frame import Frame

LONGEST_DELAY = 10_000  # milliseconds
GONE_FRAMES, GONE_SECONDS = 1000, 120  # unseen for both, a track is past recall, and only its class is kept


class Summary:
    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.ended: float | None = None
        self.frames = 0
        self.labels: dict[int, tuple[str, float]] = {}  # a track's class is a vote, so the latest counts; and its time
        self.gone: Counter[str] = Counter()
        self.swept = 0.0
        self.delays: Counter[int] = Counter()  # live frames, by milliseconds

    def add(self, frame: Frame) -> None:
        if frame.delay is not None:
            self.started = self.started if self.frames else time.perf_counter()  # not while it connected
            self.delays[min(round(1000 * frame.delay), LONGEST_DELAY)] += 1
        self.frames += 1
        for track, label in zip(frame.tracks.ids.tolist(), frame.labels, strict=True):
            self.labels[track] = label, frame.time
        if self.frames % GONE_FRAMES == 0:
            before, self.swept = min(self.swept, frame.time - GONE_SECONDS), frame.time
            self.gone.update(label for label, seen in self.labels.values() if seen < before)
            self.labels = {track: last for track, last in self.labels.items() if last[1] >= before}

    def end(self) -> None:
        self.ended = time.perf_counter()

    @property
    def seconds(self) -> float:
        return (self.ended or time.perf_counter()) - self.started

    @property
    def fps(self) -> float:
        return self.frames / self.seconds

    def delay(self, share: float) -> int:
        """The milliseconds within which this share of the frames had their tracks."""
        delays, counts = zip(*sorted(self.delays.items()), strict=True)
        return delays[bisect_left(list(accumulate(counts)), share * sum(counts))]

    def __str__(self) -> str:
        counts = self.gone + Counter(label for label, _ in self.labels.values())
        kinds = ", ".join(f"{count} {label}" for label, count in counts.most_common())
        return f"{self.frames} frames in {self.seconds:.1f} s, {self.fps:.1f} FPS. Tracks: {kinds or 'none'}."
