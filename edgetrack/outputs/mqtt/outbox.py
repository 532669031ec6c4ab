"""Events that the broker has yet to take, in SQLite. While the disk is full they wait in memory, and are still sent."""

import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from edgetrack.errors import EdgetrackError, check_format
from edgetrack.outputs.troubles import Troubles

log = logging.getLogger("edgetrack")

FORMAT = 1
DAY = 24 * 3600
MOST_STORED, MOST_HELD = 2_000_000, 100_000
SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE events (number INTEGER PRIMARY KEY, stamp REAL, stream TEXT, text TEXT);
CREATE TABLE totals (dropped INTEGER);
INSERT INTO totals VALUES (0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Letter(NamedTuple):
    number: int
    stamp: float
    stream: str
    text: str


class Outbox:
    """Letters are numbered in order. Those up to `done` are sent or dropped, and those from there to `last` wait.

    Their age is in running time, so neither a clock that is set nor a week switched off drops any.
    """

    def __init__(self, path: Path, troubles: Troubles, clock: Callable[[], float] = time.monotonic) -> None:
        self.path, self.troubles, self.clock = path, troubles, clock
        self.held: deque[Letter] = deque()
        self.done = self.last = self.dropped = self.deleted = 0
        self.origin, self.made = clock(), False
        try:
            self.open()
        except sqlite3.OperationalError as error:
            raise EdgetrackError(f"cannot open {path}: {error}.\nName another folder with --state.") from error
        except sqlite3.DatabaseError:
            self.set_aside()

    def set_aside(self) -> None:
        """A worn SD card must not end the run. What cannot be read counts as dropped."""
        self.database.close()
        log.warning(f"{self.path} is damaged. It is now {self.path.replace(self.path.with_suffix('.damaged'))}.")
        self.made = False
        self.drop_through(self.last - len(self.held))
        self.open()

    def open(self) -> None:
        self.database = sqlite3.connect(self.path, check_same_thread=False)
        [(version,)] = self.database.execute("PRAGMA user_version")
        check_format(version, FORMAT, self.path)
        self.database.execute("PRAGMA journal_mode = PERSIST")  # its space stays ours when the disk fills
        self.database.execute("PRAGMA journal_size_limit = 1000000")
        if version:
            self.made = True
            [(self.dropped,)] = self.database.execute("SELECT dropped FROM totals")
            for number, stamp in self.database.execute("SELECT number, stamp FROM events ORDER BY number DESC LIMIT 1"):
                self.last, self.origin = number, self.clock() - stamp
                [(self.done,)] = self.database.execute("SELECT min(number) - 1 FROM events")
                self.deleted = self.done

    @property
    def waiting(self) -> int:
        return self.last - self.done

    def put(self, records: Iterable[tuple[str, str]]) -> None:
        for stream, text in records:
            self.last += 1
            self.held.append(Letter(self.last, self.clock() - self.origin, stream, text))
        if self.held:
            self.store()

    def after(self, number: int, count: int) -> list[Letter]:
        number, letters = max(number, self.done), []
        if self.made:
            query = "SELECT * FROM events WHERE number > ? ORDER BY number LIMIT ?"
            try:
                letters = [Letter(*row) for row in self.database.execute(query, (number, count))]
            except sqlite3.OperationalError:  # locked, perhaps by someone who is looking into it
                return []
            except sqlite3.DatabaseError:
                self.set_aside()
        return letters + list(islice((one for one in self.held if one.number > number), count - len(letters)))

    def drop_through(self, number: int) -> None:
        self.dropped += max(number - self.done, 0)
        self.remove_through(number)

    def remove_through(self, number: int) -> None:
        self.done = max(self.done, number)
        while self.held and self.held[0].number <= self.done:
            self.held.popleft()

    def tidy(self) -> None:
        """Drop the oldest of what is too old or too much, and free the space of all that is done."""
        done, oldest = self.done, self.clock() - self.origin - DAY
        self.drop_through(self.last - (MOST_HELD if len(self.held) > MOST_HELD else MOST_STORED))
        while (first := self.after(0, 1)) and first[0].stamp < oldest:
            self.drop_through(first[0].number)
        if self.done > done:
            self.troubles.report(
                "The outbox", "the MQTT outbox is full, so its oldest events go.\nBring the broker back."
            )
        elif not self.waiting:
            self.troubles.clear("The outbox")
        if self.done > self.deleted:
            self.store()

    def store(self) -> None:
        try:
            if not self.made:
                self.database.executescript(SCHEMA)
                self.made = True
            with self.database:
                self.database.execute("DELETE FROM events WHERE number <= ?", (self.done,))
                self.database.execute("UPDATE totals SET dropped = ?", (self.dropped,))
                self.database.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", self.held)
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                self.database.rollback()
            self.troubles.cannot_write(self.path, error)
        else:
            self.held.clear()
            self.deleted = self.done
            self.troubles.clear(self.path)

    def close(self) -> None:
        self.tidy()
        self.database.close()
