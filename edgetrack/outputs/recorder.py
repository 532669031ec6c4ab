"""All of a run's output files. Each is written under a draft name, so that a failed run harms no older file."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import av

from edgetrack.errors import EdgetrackError
from edgetrack.files import check_output, draft_of, put_in_place
from edgetrack.frame import Frame
from edgetrack.outputs.movie import Film, MovieWriter
from edgetrack.outputs.tables import CsvWriter, JsonLinesWriter, MotWriter, drop_torn_line
from edgetrack.video.sources import Source

if TYPE_CHECKING:
    from edgetrack.analytics import Counter

log = logging.getLogger("edgetrack")

TABLES: dict[str, type[MotWriter | CsvWriter | JsonLinesWriter]] = {
    ".txt": MotWriter,
    ".csv": CsvWriter,
    ".jsonl": JsonLinesWriter,
}


def is_movie(path: Path) -> bool:
    return path.suffix.lower() == ".mp4"


def checked(paths: Iterable[Path], inputs: Sequence[Path]) -> list[Path]:
    """Each file once, however it is spelt."""
    paths = list(paths)
    for path in paths:
        check_output(path, [*TABLES, ".mp4"], inputs)
    return list({path.resolve(): path for path in paths}.values())


class Output:
    def __init__(self, path: Path, source: Source | None, counter: "Counter | None") -> None:
        self.path, self.draft = path, draft_of(path)
        self.frames, self.torn = 0, False
        with self.guarded():
            film = source and Film(source.size, source.fps, source.pixel_shape)
            movie = MovieWriter(self.draft, film, counter) if film and is_movie(path) else None
            self.writer = movie or TABLES[path.suffix.lower()](self.draft)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            self.torn = True
            raise EdgetrackError(
                f"cannot write {self.path}: {error.strerror}.\nFree some space on its disk."
            ) from error

    def write(self, frame: Frame) -> None:
        with self.guarded():
            self.writer.write(frame)
        self.frames += 1

    def finish(self, failure: object, *_: object) -> None:
        try:
            with self.guarded():
                self.writer.close()
        finally:
            self.settle(complete=failure is None and not self.torn)

    def settle(self, complete: bool) -> None:
        path, draft = self.path, self.draft
        if not complete and (not self.frames or (self.torn and is_movie(path))):  # a movie with no index cannot play
            draft.unlink(missing_ok=True)
        elif self.torn:
            drop_torn_line(draft)
            log.info(f"What fitted of {path} is in {draft}.")
        elif not complete and path.exists():
            log.info(f"The {self.frames} frames so far are in {draft}; {path} is as it was.")
        else:
            put_in_place(draft, path)
            log.info(f"Wrote {path}" if complete else f"The {self.frames} frames so far are in {path}.")


class Recorder:
    def __init__(
        self, paths: Iterable[Path], source: Source | None, inputs: Sequence[Path], counter: "Counter | None" = None
    ) -> None:
        """Only checks the paths; entering opens the files."""
        self.paths, self.source, self.counter = checked(paths, inputs), source, counter
        for path in self.paths:
            if is_movie(path) and source is None:
                raise EdgetrackError(f"{path} needs pictures to draw on.\nName the video too.")
        self.outputs: list[Output] = []

    def __enter__(self) -> "Recorder":
        with ExitStack() as opened:
            for path in self.paths:
                self.outputs.append(Output(path, self.source, self.counter))
                opened.push(self.outputs[-1].finish)
            self.opened = opened.pop_all()
        return self

    def write(self, frame: Frame) -> None:
        for output in self.outputs:
            output.write(frame)

    def __exit__(self, *failure: Any) -> None:
        self.opened.__exit__(*failure)
