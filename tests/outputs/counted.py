"""A ledger with one camera, on a clock that the test sets."""

import csv
import json

from edgetrack.analytics import Counter
from edgetrack.outputs.ledger import Ledger
from tests.analytics.walks import frame

NOON = 1_800_014_400  # 2027-01-15T12:00:00Z


class Gate:
    def __init__(self, folder, now=NOON, live=True, line="door", **options):
        self.now, self.started, self.walkers = now, now, 0
        self.counter = Counter([f"{line}=100,300,500,300"])
        self.ledger = Ledger(folder / "events.jsonl", folder / "counts.csv", clock=lambda: self.now, **options)
        self.tally = self.ledger.add("gate", self.counter, live)

    def show(self, feet):
        self.tally.update(frame(self.now - self.started, feet))
        self.now += 1

    def cross(self, times=1):
        """Two seconds each."""
        for _ in range(times):
            self.walkers += 1
            for y in (200, 400):
                self.show({self.walkers: (300, y)})

    def idle(self, seconds):
        for _ in range(seconds):
            self.show({})

    @property
    def total(self):
        return self.counter.standings()[0].total("in")

    def __enter__(self):
        self.ledger.__enter__()
        return self

    def __exit__(self, *failure):
        return self.ledger.__exit__(*failure)


def events_in(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def rows_in(folder, *columns):
    rows = csv.DictReader((folder / "counts.csv").read_text().splitlines())
    return [tuple(row[column].removeprefix("2027-01-15T") for column in columns) for row in rows]
