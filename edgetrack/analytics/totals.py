"""Events, and what they add up to."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from edgetrack.analytics.shapes import Line, Point, Zone


class Event(NamedTuple):
    time: float
    name: str  # of the line or zone
    event: str  # in, out, enter or leave
    id: int
    label: str  # the class, or its group
    dwell: float | None = None  # on leaving: the seconds spent inside


@dataclass(frozen=True)
class Standing:
    """One line or zone, and its counts so far."""

    kind: str
    name: str
    points: Sequence[Point]
    counts: Mapping[tuple[str, str], int]  # by event and class
    occupancy: int = 0
    dwell: float | None = None  # the mean of the visits that have ended, in seconds

    @property
    def events(self) -> tuple[str, str]:
        return Line.events if self.kind == Line.kind else Zone.events

    def total(self, event: str) -> int:
        return sum(count for (counted, _), count in self.counts.items() if counted == event)

    def by_class(self) -> dict[str, dict[str, int]]:
        labels = sorted({label for _, label in self.counts})
        return {label: {event: self.counts.get((event, label), 0) for event in self.events} for label in labels}

    def as_json(self) -> dict[str, Any]:
        dwell = None if self.dwell is None else round(self.dwell, 2)
        presence = {"occupancy": self.occupancy, "mean_dwell": dwell} if self.kind == Zone.kind else {}
        totals = {event: self.total(event) for event in self.events}
        return {"name": self.name, "points": self.points, **totals, **presence, "classes": self.by_class()}

    def __str__(self) -> str:
        text = f"{self.name}: " + ", ".join(f"{self.total(event)} {event}" for event in self.events)
        if self.kind == Zone.kind:
            text += f", {self.occupancy} inside" + ("" if self.dwell is None else f", mean dwell {self.dwell:.1f} s")
        classes = [f"{label} {'/'.join(map(str, counts.values()))}" for label, counts in self.by_class().items()]
        return f"{text} ({', '.join(classes)})" if classes else text


class Totals:
    """Counts and seconds of dwell, by name, event and class. Any thread may read them."""

    def __init__(self, rows: Iterable[Sequence[Any]] = ()) -> None:
        self._sums: dict[tuple[str, str, str], tuple[int, float]] = {}
        self._lock = threading.Lock()
        for row in rows:
            self.add(*row)

    def add(self, name: str, event: str, label: str, count: int, dwell: float) -> None:
        with self._lock:
            counted, dwelt = self._sums.get((name, event, label), (0, 0.0))
            self._sums[name, event, label] = counted + count, dwelt + dwell

    def count(self, event: Event) -> None:
        self.add(event.name, event.event, event.label, 1, event.dwell or 0.0)

    def rows(self) -> list[tuple[str, str, str, int, float]]:
        with self._lock:
            return [(*key, *sums) for key, sums in self._sums.items()]

    def standing(self, shape: Line | Zone, points: Sequence[Point], occupancy: int) -> Standing:
        counts = {row[1:3]: row[3] for row in self.rows() if row[0] == shape.name and row[1] in shape.events}
        return Standing(shape.kind, shape.name, points, counts, occupancy, self.mean_dwell(shape.name))

    def mean_dwell(self, name: str, label: str | None = None) -> float | None:
        ended = [row[3:] for row in self.rows() if row[:2] == (name, "leave") and label in (None, row[2])]
        return sum(dwell for _, dwell in ended) / sum(count for count, _ in ended) if ended else None
