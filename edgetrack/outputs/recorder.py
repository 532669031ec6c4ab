"""All of a run's output files. Each is written under a draft name, so that a failed run harms no older file."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Protocol

from edgetrack.errors import EdgetrackError
from edgetrack.files import check_output, draft_of
from edgetrack.frame import Frame
from edgetrack.outputs.movie import MovieWriter
from edgetrack.outputs.tables import CsvWriter, JsonLinesWriter, MotWriter
from edgetrack.video.sources import Source

log = logging.getLogger("edgetrack")


class Writer(Protocol):
    def write(self, frame: Frame) -> None: ...

    def close(self) -> None: ...


TABLES: dict[str, type[MotWriter | CsvWriter | JsonLinesWriter]] = {
    ".txt": MotWriter,
    ".csv": CsvWriter,
    ".jsonl": JsonLinesWriter,
}


def is_movie(path: Path) -> bool:
    return path.suffix.lower() == ".mp4"


class Recorder:
    def __init__(self, paths: Iterable[Path], source: Source | None, inputs: Sequence[Path]) -> None:
        """Only checks the paths; entering opens the files."""
        self.paths, self.source = list({path.resolve(): path for path in paths}.values()), source
        for path in self.paths:
            check_output(path, [*TABLES, ".mp4"], inputs)
            if is_movie(path) and source is None:
                raise EdgetrackError(f"{path} needs pictures to draw on.\nName the video too.")
        self.writers: list[Writer] = []
        self.frames = 0

    def __enter__(self) -> "Recorder":
        with ExitStack() as opened:
            for path in self.paths:
                draft = draft_of(path)
                opened.push(partial(self.settle, path, draft))
                movie = self.source and is_movie(path) and MovieWriter(draft, self.source)
                self.writers.append(movie or TABLES[path.suffix.lower()](draft))
                opened.callback(self.writers[-1].close)
            self.opened = opened.pop_all()
        return self

    def write(self, frame: Frame) -> None:
        for writer in self.writers:
            writer.write(frame)
        self.frames += 1

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.opened.__exit__(kind, error, trace)

    def settle(self, path: Path, draft: Path, failure: object, *_: object) -> None:
        complete = failure is None
        if not complete and not self.frames:
            draft.unlink(missing_ok=True)
        elif not complete and path.exists():
            log.info(f"The {self.frames} frames so far are in {draft}; {path} is as it was.")
        else:
            draft.replace(path.resolve())
            log.info(f"Wrote {path}" if complete else f"The {self.frames} frames so far are in {path}.")
