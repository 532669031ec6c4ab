"""The totals and open periods, kept in the state folder so that a restart need not read months of events."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edgetrack.analytics.totals import Totals
from edgetrack.errors import check_format
from edgetrack.outputs.ledger.line_file import START, LineFile
from edgetrack.outputs.ledger.periods import Periods
from edgetrack.outputs.ledger.records import Record, read_record
from edgetrack.outputs.ledger.tally import Tally
from edgetrack.outputs.troubles import Troubles

log = logging.getLogger("edgetrack")

FORMAT = 1


class State:
    def __init__(self, path: Path, events: LineFile | None, counts: LineFile | None, troubles: Troubles) -> None:
        self.path, self.events, self.counts, self.troubles = path, events, counts, troubles
        self.streams: dict[str, Any] = {}  # also those that this run leaves out

    def restore(self, tallies: Mapping[str, Tally]) -> list[Record]:
        """Returns the events that reached their file after the last save, which may not have been published."""
        for file in filter(None, (self.events, self.counts)):
            file.mend()
        if saved := self.read():
            self.streams = saved["streams"]
            for name in tallies.keys() & self.streams.keys():
                tallies[name].restore(self.streams[name])
            if self.counts:  # the rows of open periods will be written again, in full
                periods = [tally.periods for tally in tallies.values()]
                self.counts.take_back(saved["counts"], lambda row: any(one.is_open(row) for one in periods))
            log.info(f"The totals go on from {self.path}")
        late = []
        lines = self.events.lines_since(saved["events"] if saved else START) if self.events else ()
        for record, event in filter(None, map(read_record, lines)):
            if tally := tallies.get(record.stream):
                tally.counter.totals.count(event)
                if saved:
                    tally.periods.count(event)
                    late.append(record)
        return late

    def read(self) -> dict[str, Any] | None:
        try:
            saved = json.loads(self.path.read_bytes())
            check_format(saved["format"], FORMAT, self.path)
            # A trial, so that damage shows before anything is changed.
            for mark in filter(None, (saved["events"], saved["counts"])):
                bytes.fromhex(mark["after"])[: mark["offset"]]
            for stream in saved["streams"].values():
                Totals(stream["totals"])
                Periods("", (), True).load(stream["periods"])
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError, AttributeError):
            log.warning(f"{self.path} is damaged, so the totals start from {'the events' if self.events else 'zero'}.")
            return None
        return saved

    def save(self, streams: Mapping[str, Any]) -> None:
        self.streams.update(streams)
        marks = {"events": self.events and self.events.mark(), "counts": self.counts and self.counts.mark()}
        saved = {"format": FORMAT, **marks, "streams": self.streams}
        draft = self.path.with_suffix(".partial")  # one fixed name, so that power cuts leave no litter
        try:
            with draft.open("w", encoding="utf-8") as file:
                json.dump(saved, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        except OSError as error:
            self.troubles.cannot_write(self.path, error.strerror)
        else:
            self.troubles.clear(self.path)
