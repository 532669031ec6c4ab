"""One stream's side of the ledger. The stream's thread adds to it, in memory, and the ledger's takes from it."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from edgetrack.analytics import Event
from edgetrack.frame import Frame
from edgetrack.outputs.ledger.periods import OUTAGE_SECONDS, Periods
from edgetrack.outputs.ledger.records import Record, record_of

if TYPE_CHECKING:
    from edgetrack.analytics import Counter


class Taken(NamedTuple):
    records: list[Record]
    rows: list[str]  # of the counts file
    open_rows: list[str]  # when the run stops; a restart replaces them
    state: dict[str, Any]  # as it stood after exactly these


class Tally:
    def __init__(
        self, stream: str, counter: "Counter", live: bool, clock: Callable[[], float], wake: Callable[[], None]
    ) -> None:
        self.stream, self.counter, self.live, self.clock, self.wake = stream, counter, live, clock, wake
        self.periods = Periods(stream, counter.shapes, live)
        self.run, self.serial = "file", 0  # with the stream's name, these make an event's key
        self.records: list[Record] = []
        self.online, self.heard = False, 0.0
        self.lock = threading.Lock()

    def update(self, frame: Frame, utc: float | None = None) -> list[Event]:
        with self.lock:
            moment = (utc or frame.utc or self.clock()) if self.live else frame.time
            events = self.counter.update(frame)
            self.note(events, moment)
            self.periods.watch(moment, self.counter.occupancy)
            self.online, self.heard = True, time.monotonic()
        if events:
            self.wake()
        return events

    def note(self, events: Iterable[Event], moment: float) -> None:
        for event in events:
            self.serial += 1
            stamped = event._replace(time=moment)
            self.periods.count(stamped)
            self.records.append(record_of(stamped, self.stream, f"{self.run}-{self.stream}-{self.serial}", self.live))

    def take(self, last: bool) -> Taken:
        with self.lock:
            now = self.clock() if self.live else max(self.periods.last_frame, 0)
            if last:
                self.note(self.counter.finish(), now)
                self.online = False
            elif self.live and self.online and time.monotonic() - self.heard > OUTAGE_SECONDS:
                self.note(self.counter.lose_sight(), now)
                self.online = False
            rows = self.periods.close(now, 0) if last else self.periods.close(now) if self.live else []
            open_rows = self.periods.so_far(now) if last else []
            records, self.records = self.records, []
            return Taken(
                records, rows, open_rows, {"totals": self.counter.totals.rows(), "periods": self.periods.dump()}
            )

    def restore(self, saved: Mapping[str, Any]) -> None:
        for row in saved["totals"]:
            self.counter.totals.add(*row)
        self.periods.load(saved["periods"])
