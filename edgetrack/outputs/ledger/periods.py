"""One stream's counts for each 15 minutes, and how much of each it was watched."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from edgetrack.analytics import Event, Line, Zone
from edgetrack.analytics.totals import Totals
from edgetrack.outputs.ledger.records import utc_text
from edgetrack.outputs.tables import as_text

PERIOD = 900
OUTAGE_SECONDS = 3.0  # a longer wait for a frame is an outage
LATE_SECONDS = 10  # a period stays open this long for frames that are on their way
LONGEST_OUTAGE = 31 * 24 * 3600  # that gets rows; a board with no battery wakes in 1970
EVENTS = (*Line.events, *Zone.events)
HEADER = f"start,end,stream,name,class,{','.join(EVENTS)},mean_dwell,peak_occupancy,outage_seconds\n"


@dataclass
class Period:
    totals: Totals = field(default_factory=Totals)
    peaks: dict[str, int] = field(default_factory=dict)
    watched: float = 0.0


def start_of(time: float) -> int:
    return int(time // PERIOD) * PERIOD


class Periods:
    def __init__(self, stream: str, shapes: Sequence[Line | Zone], live: bool) -> None:
        self.stream, self.shapes, self.live = stream, shapes, live
        self.open: dict[int, Period] = {}
        self.next: int | None = None  # the first period that has no rows yet
        self.last_frame = -float("inf")

    def at(self, time: float) -> Period:
        start = start_of(time)
        return self.open.get(start) or self.open.setdefault(start, Period())

    def watch(self, time: float, occupancy: Mapping[str, int]) -> None:
        period, last = self.at(time), self.last_frame
        if 0 < time - last <= OUTAGE_SECONDS:
            border = max(start_of(time), last)
            period.watched += time - border
            if border > last:
                self.at(last).watched += border - last
        for name, inside in occupancy.items():
            period.peaks[name] = max(period.peaks.get(name, 0), inside)
        self.last_frame = time

    def count(self, event: Event) -> None:
        self.at(event.time).totals.count(event)

    def close(self, now: float, patience: float = LATE_SECONDS) -> list[str]:
        """The rows of the periods that have ended, watched or not."""
        first = min([start_of(now), *self.open]) if self.next is None else self.next
        current = start_of(now - patience)
        ended = {*range(max(first, current - LONGEST_OUTAGE), current, PERIOD), *(s for s in self.open if s < current)}
        self.next = max(first, current)
        return [row for start in sorted(ended) for row in self.rows(start, start + PERIOD, self.open.pop(start, None))]

    def so_far(self, now: float) -> list[str]:
        """The rows of the periods that are still open, for when the run stops."""
        self.at(now)  # even if no frame came
        ends = {start: now if start == start_of(now) else start + PERIOD for start in sorted(self.open)}
        return [row for start, end in ends.items() for row in self.rows(start, end, self.open[start])]

    def is_open(self, row: bytes) -> bool:
        """Whether this is one of the rows that `so_far` gave."""
        start, _, stream, *_ = [*row.decode(errors="replace").split(","), "", ""]
        return stream == as_text(self.stream) and start in map(self.spell, self.open)

    def rows(self, start: int, end: float, period: Period | None) -> Iterator[str]:
        period = period or Period()
        outage = max(round(end - start - period.watched), 0) if self.live else 0
        for shape in self.shapes:
            whole = period.totals.standing(shape, (), period.peaks.get(shape.name, 0))
            for label, counts in (whole.by_class() or {"": dict.fromkeys(shape.events, 0)}).items():
                dwell = period.totals.mean_dwell(shape.name, label)
                presence = (
                    "" if dwell is None else round(dwell, 1),
                    whole.occupancy if shape.kind == Zone.kind else "",
                )
                names = map(as_text, (self.stream, shape.name, label))
                numbers = (counts.get(event, "") for event in EVENTS)
                yield csv_line([self.spell(start), self.spell(end), *names, *numbers, *presence, outage])

    def spell(self, time: float) -> str:
        return utc_text(time, "seconds") if self.live else str(round(time, 3))

    def dump(self) -> dict[str, Any]:
        periods = [[start, one.totals.rows(), dict(one.peaks), one.watched] for start, one in self.open.items()]
        return {"next": self.next, "open": periods}

    def load(self, saved: Mapping[str, Any]) -> None:
        self.next = saved["next"]
        self.open = {start: Period(Totals(rows), peaks, watched) for start, rows, peaks, watched in saved["open"]}


def csv_line(cells: list[Any]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()
