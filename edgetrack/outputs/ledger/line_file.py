"""A text file that grows by whole lines, through full disks, power cuts and log rotation."""

import codecs
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from edgetrack.errors import EdgetrackError
from edgetrack.outputs.tables import drop_torn_line
from edgetrack.outputs.troubles import Troubles

MOST_HELD = 100_000  # lines that wait in memory for space on the disk
MARK_BYTES = 64

Mark = dict[str, Any]
START: Mark = {"offset": 0, "after": ""}


def check_ours(path: Path, opening: str, flag: str) -> None:
    """Refuse to add to, or mend, a file that holds something else."""
    if not opening.encode().startswith(head_of(path)[: len(opening)].rstrip(b"\0\r\n")):
        raise EdgetrackError(
            f"{path} holds something that {flag} did not write.\nMove it away, or choose another name."
        )


def head_of(path: Path) -> bytes:
    if not path.exists():
        return b""
    with path.open("rb") as file:
        return file.read(512).removeprefix(codecs.BOM_UTF8)


class LineFile:
    def __init__(self, path: Path, troubles: Troubles, header: str = "", durable: bool = True) -> None:
        self.path, self.troubles, self.header, self.durable = path, troubles, header, durable
        self.held: deque[str] = deque(maxlen=MOST_HELD)
        self.given = self.written = 0
        self.begun = False

    @property
    def unwritten(self) -> int:
        return self.given - self.written

    def add(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.held.append(line)
            self.given += 1
        if self.held or not self.begun:
            try:
                self.write()
            except OSError as error:
                self.troubles.cannot_write(self.path, error.strerror)
            else:
                self.troubles.clear(self.path)

    def write(self) -> None:
        # Opened each time, so that the file may be moved away while the run goes on.
        with self.path.open("ab", buffering=0) as file:
            start = file.tell()
            rest = memoryview("".join([self.header * (not start), *self.held]).encode())
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                if self.durable:
                    os.fsync(file.fileno())
            except OSError:
                file.truncate(start)
                raise
        self.written, self.begun = self.written + len(self.held), True
        self.held.clear()

    def mend(self) -> None:
        if self.path.exists():
            drop_torn_line(self.path)

    def take_back(self, mark: Mark | None, unwanted: Callable[[bytes], bool]) -> None:
        """Remove the `unwanted` lines among those added since `mark`."""
        lines = list(self.lines_since(mark))
        if mark and any(map(unwanted, lines)):
            os.truncate(self.path, mark["offset"])
            self.add(line.decode(errors="replace") for line in lines if not unwanted(line))

    def mark(self, offset: int | None = None) -> Mark:
        """A place in the file, by default its end, with enough of what precedes it to know the file again."""
        try:
            with self.path.open("rb") as file:
                offset = file.seek(0, os.SEEK_END) if offset is None else offset
                start = file.seek(max(offset - MARK_BYTES, 0))
                return {"offset": offset, "after": file.read(offset - start).hex()}
        except OSError:
            return START

    def lines_since(self, mark: Mark | None) -> Iterator[bytes]:
        """Nothing, if this is no longer the file that was marked."""
        if mark and self.path.exists() and self.mark(mark["offset"]) == mark:
            with self.path.open("rb") as file:
                file.seek(mark["offset"])
                yield from file
