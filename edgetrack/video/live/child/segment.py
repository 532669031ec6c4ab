"""One file of a recording. Neither of its formats has an index, so it plays up to wherever the power was cut."""

import math
import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.video.stream import VideoStream

TICKS = 90_000  # a second
MIN_STEP = 0.001  # seconds; Matroska counts no finer
MAX_BACK, MAX_AHEAD = 1.0, 10.0  # from one frame's time to the next; more is a jump of the camera's clock
SYNC_SECONDS = 1
FORMATS = {
    ".ts": ("mpegts", {"flush_packets": "1"}),
    ".mkv": ("matroska", {"flush_packets": "1", "live": "1", "cluster_time_limit": "0"}),
}


class Piece(NamedTuple):
    """A packet's copy: muxing changes a packet, and the decoder needs it too."""

    data: bytes
    is_key: bool
    arrived: float
    shown: float | None  # the camera's timestamps, in seconds
    decoded: float | None


class Clock:
    """Timestamps that always rise: the camera's while they make sense, and otherwise the times of arrival."""

    def __init__(self, first: Piece) -> None:
        self.arrived, self.decoded, self.shown = first.arrived, 0.0, MAX_BACK
        self.offset = math.inf

    def stamps(self, piece: Piece) -> tuple[float, float]:
        """When to decode it, and when to show it."""
        shown = decoded = self.shown + piece.arrived - self.arrived
        if piece.shown is not None:
            if not -MAX_BACK < piece.shown + self.offset - self.shown < MAX_AHEAD:
                self.offset = shown - piece.shown
            shown = piece.shown + self.offset
            decoded = 0 if piece.decoded is None else min(piece.decoded + self.offset, shown)
        self.arrived, self.decoded = piece.arrived, max(decoded, self.decoded + MIN_STEP)
        self.shown = max(shown, self.decoded)
        return self.decoded, self.shown


class Segment:
    def __init__(self, path: Path, template: VideoStream, first: Piece) -> None:
        self.path, self.began, self.synced = path, first.arrived, first.arrived
        self.clock = Clock(first)
        muxer, options = FORMATS[path.suffix]
        with ExitStack() as stack:
            self.file = stack.enter_context(path.open("xb"))
            stack.callback(self.sync)
            self.container = stack.enter_context(av.open(self.file, "w", muxer, container_options=options))
            self.stream = self.container.add_stream_from_template(template, opaque=True)
            self.stream.time_base = Fraction(1, TICKS)
            folder = os.open(path.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            os.fsync(folder)  # or the file's name could be lost
            self.close = stack.pop_all().close

    @property
    def size(self) -> int:
        return self.file.tell()

    def write(self, piece: Piece) -> None:
        packet = av.Packet(piece.data)
        packet.stream, packet.time_base, packet.is_keyframe = self.stream, Fraction(1, TICKS), piece.is_key
        packet.dts, packet.pts = (round(seconds * TICKS) for seconds in self.clock.stamps(piece))
        self.container.mux_one(packet)
        if piece.arrived - self.synced >= SYNC_SECONDS:
            self.synced = piece.arrived
            self.sync()

    def sync(self) -> None:
        self.file.flush()
        os.fdatasync(self.file)
