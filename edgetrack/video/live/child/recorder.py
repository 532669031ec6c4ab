"""Keep a camera's packets as they came. A thread of its own does it, so that no disk can slow or stop capture."""

import errno
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

import av
from av.video.stream import VideoStream

from edgetrack.video.live.child.segment import FORMATS, Piece, Segment
from edgetrack.video.live.recording import DISK_FULL, Recording
from edgetrack.video.live.shelf import Shelf

SUFFIXES = {"h264": ".ts", "hevc": ".ts", "mjpeg": ".mkv", "mpeg4": ".mkv"}
MAX_WAITING = 64 * 10**6  # bytes that a slow disk may leave in memory
MIN_FILES = 10  # within the limit, so that making room never takes much of the recording
RETRY_SECONDS = 2
JITTER = 0.2  # seconds by which a key frame may come early, and still start the next file


class Recorder:
    """`report` gets each new problem, and None once recording works."""

    def __init__(self, plan: Recording, name: str, stream: VideoStream, report: Callable[[str | None], None]) -> None:
        self.plan, self.name, self.stream, self.report = plan, name, stream, report
        self.suffix = SUFFIXES.get(stream.codec_context.name)
        self.has_clock = stream.container.format.name != "mpjpeg"  # for which FFmpeg makes up 25 frames a second
        self.queue: SimpleQueue[Piece | None] = SimpleQueue()
        self.added = self.taken = 0  # bytes; each has one writer
        self.overrun, self.retry_at = False, 0.0
        self.problem: str | None = "not yet known"
        self.segment: Segment | None = None
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()
        if not self.suffix:
            self.tell(
                f"{stream.codec_context.name} video cannot be recorded.\nSet the camera to H.264, H.265 or MJPEG."
            )

    def add(self, packet: av.Packet) -> None:
        if self.added - self.taken > MAX_WAITING:
            self.overrun = True
            self.tell(f"the disk of {self.plan.folder} is too slow to record on.\nUse a faster one.")
        elif self.suffix and (packet.is_keyframe or not self.overrun):
            self.overrun, self.added = False, self.added + packet.size
            shown, decoded = (
                float(ticks * packet.time_base) if ticks is not None and self.has_clock else None
                for ticks in (packet.pts, packet.dts)
            )
            self.queue.put(Piece(bytes(packet), packet.is_keyframe, time.monotonic(), shown, decoded))

    def close(self) -> None:
        self.queue.put(None)
        self.thread.join()

    def tell(self, problem: str | None) -> None:
        if problem != self.problem:
            self.problem = problem
            self.report(problem)

    def run(self) -> None:
        while piece := self.queue.get():
            self.taken += len(piece.data)
            try:
                self.write(piece)
            except (OSError, av.FFmpegError) as error:
                self.finish_file()
                self.retry_at = piece.arrived + RETRY_SECONDS
                if error.errno in DISK_FULL:
                    self.tell(f"the disk of {self.plan.folder} is full.\nFree some space, or lower the size limit.")
                else:
                    self.tell(f"cannot record in {self.plan.folder}: {error.strerror}.\nCheck the folder and its disk.")
        self.finish_file()

    def write(self, piece: Piece) -> None:
        plan = self.plan
        room = len(piece.data) * 1.1 + 5000  # with the format's own bytes
        if segment := self.segment:
            is_due = piece.arrived - segment.began > plan.seconds - JITTER or segment.size >= plan.limit / MIN_FILES
            if (piece.is_key and is_due) or segment.size + room > plan.limit:
                self.finish_file()
        if not self.segment:
            if not piece.is_key or piece.arrived < self.retry_at:
                return
            self.shelf = Shelf(plan.folder, self.name, FORMATS)
        self.shelf.shrink_to(plan.limit - room - (self.segment.size if self.segment else 0))
        if piece.is_key and shutil.disk_usage(plan.folder).free < plan.reserve:
            raise OSError(errno.ENOSPC, "only the reserve is left")
        assert self.suffix
        self.segment = self.segment or Segment(self.shelf.next_path(self.suffix), self.stream, piece)
        self.segment.write(piece)
        if self.segment.synced > self.segment.began and not self.overrun:
            self.tell(None)

    def finish_file(self) -> None:
        segment, self.segment = self.segment, None
        if segment:
            with suppress(OSError, av.FFmpegError):  # what was written plays, and the next file tells of the fault
                segment.close()
            with suppress(OSError):
                if not segment.path.stat().st_size:
                    segment.path.unlink()
