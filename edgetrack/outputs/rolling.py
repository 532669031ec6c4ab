"""A live stream's track files and movies, for a run of months.

Each is written under its own name, on its own thread, and reaches the disk every second. From time to time, and at a
restart, it is renamed into a numbered part, and the oldest parts go. No trouble here reaches the tracking.
"""

import logging
import os
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, Full, Queue
from typing import TYPE_CHECKING

import av

from edgetrack.frame import Frame
from edgetrack.outputs.movie import Film, MovieWriter
from edgetrack.outputs.recorder import TABLES, checked, is_movie
from edgetrack.outputs.tables import CsvWriter, JsonLinesWriter, MotWriter, drop_torn_line
from edgetrack.priority import give_way
from edgetrack.video.folder import USUAL_FPS
from edgetrack.video.live.shelf import Shelf

if TYPE_CHECKING:
    from edgetrack.analytics import Counter

log = logging.getLogger("edgetrack")

SYNC_SECONDS, RETRY_SECONDS = 1.0, 5.0
WAITING_PICTURES, WAITING_ROWS = 15, 3000  # frames; past these, a slow encoder or disk loses some
PARTS = 10  # at least so many fit in the size limit


class RollingFile:
    def __init__(self, path: Path, seconds: float, limit: float, counter: "Counter | None") -> None:
        self.name, self.path, self.seconds, self.limit, self.counter = path, path.resolve(), seconds, limit, counter
        self.queue: Queue[Frame | None] = Queue(WAITING_PICTURES if is_movie(path) else WAITING_ROWS)
        self.writer: MovieWriter | MotWriter | CsvWriter | JsonLinesWriter | None = None
        self.problem: str | None = None
        self.opened = self.synced = self.retry_at = 0.0
        self.skipped, self.stopping = 0, False
        self.thread = threading.Thread(target=self.work, name=f"edgetrack {path.name}", daemon=True)

    def write(self, frame: Frame) -> None:
        try:
            self.queue.put_nowait(frame if is_movie(self.name) else replace(frame, render=None, picture=None))
        except Full:
            self.skipped += 1
            if self.skipped == 1:
                log.warning(f"{self.name} cannot be written as fast as the camera runs, and will lack some frames.")

    def work(self) -> None:
        if is_movie(self.name):
            give_way(threading.get_native_id())
        while not (self.stopping and self.queue.empty()):
            try:
                with suppress(Empty):
                    if frame := self.queue.get(timeout=SYNC_SECONDS):
                        self.put(frame)
                if self.writer and time.monotonic() - self.synced >= SYNC_SECONDS:
                    self.sync()
            except (OSError, av.FFmpegError) as error:
                self.fail(error)
        try:
            if self.close():
                log.info(f"Wrote {self.name}" + f", without {self.skipped} frames" * bool(self.skipped))
        except (OSError, av.FFmpegError) as error:
            self.fail(error)

    def put(self, frame: Frame) -> None:
        now = time.monotonic()
        if self.writer and now - self.opened >= self.seconds:
            self.close()
        if not self.writer:
            if now < self.retry_at:
                return
            self.shelve()
            self.opened = self.synced = now
            if is_movie(self.name):
                height, width = frame.image.shape[:2]
                self.writer = MovieWriter(self.path, Film((width, height), USUAL_FPS), self.counter, live=True)
            else:
                self.writer = TABLES[self.name.suffix.lower()](self.path)
        self.writer.write(frame)

    def shelve(self) -> None:
        shelf = Shelf(self.path.parent, self.path.stem, (self.path.suffix,))
        if self.path.exists():
            self.mend()
            size = self.path.stat().st_size
            if size:
                self.path.rename(shelf.next_path(self.path.suffix))
            shelf.shrink_to(self.limit * (1 - 1 / PARTS) - size)

    def mend(self) -> None:
        if not is_movie(self.name):
            drop_torn_line(self.path)

    def sync(self) -> None:
        assert self.writer
        self.writer.flush()
        self.synced = time.monotonic()
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            os.fsync(file.fileno())
            size = os.fstat(file.fileno()).st_size
            if size and self.problem:
                log.warning(f"{self.name} is being written again.")
                self.problem = None
            if size < self.limit / PARTS:
                return
        self.close()  # it is full, or someone has taken it away

    def close(self) -> bool:
        writer, self.writer = self.writer, None
        if writer:
            writer.close()
        return writer is not None

    def fail(self, error: "OSError | av.FFmpegError") -> None:
        problem = f"cannot write {self.name}: {error.strerror}. Tracking and counting go on."
        if problem != self.problem:
            log.warning(problem)
        self.problem, self.retry_at = problem, time.monotonic() + RETRY_SECONDS
        with suppress(OSError, av.FFmpegError):
            self.close()
        with suppress(OSError):
            self.mend()


class LiveRecorder:
    def __init__(
        self,
        paths: Iterable[Path],
        inputs: Sequence[Path],
        seconds: float,
        limit: float,
        counter: "Counter | None" = None,
    ) -> None:
        """Only checks the paths. A file is touched when the first frame comes."""
        self.files = [RollingFile(path, seconds, limit, counter) for path in checked(paths, inputs)]

    def __enter__(self) -> "LiveRecorder":
        for file in self.files:
            file.thread.start()
        return self

    def write(self, frame: Frame) -> None:
        for file in self.files:
            file.write(frame)

    def problems(self) -> list[str]:
        return [problem for file in self.files if (problem := file.problem)]

    def __exit__(self, *_: object) -> None:
        for file in self.files:
            file.stopping = True
            with suppress(Full):
                file.queue.put_nowait(None)  # wakes it
        for file in self.files:
            file.thread.join()
