"""One file of a recording. Neither of its formats has an index, so it plays up to wherever the power was cut."""

import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.video.stream import VideoStream

TICKS = 90_000  # a second
MIN_STEP = TICKS // 1000  # Matroska counts in milliseconds
MAX_STEP = 10 * TICKS  # more is a jump of the camera's clock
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


class Segment:
    def __init__(self, path: Path, template: VideoStream, first: Piece) -> None:
        self.path, self.began, self.synced = path, first.arrived, first.arrived
        self.last, self.tick = first, 0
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
        step = piece.arrived - self.last.arrived
        if piece.decoded is not None and self.last.decoded is not None:
            stated = piece.decoded - self.last.decoded
            step = stated if 0 <= stated * TICKS < MAX_STEP else step
        self.last, self.tick = piece, self.tick + max(round(step * TICKS), MIN_STEP)
        held = 0 if piece.shown is None or piece.decoded is None else round((piece.shown - piece.decoded) * TICKS)
        packet = av.Packet(piece.data)
        packet.stream, packet.time_base, packet.is_keyframe = self.stream, Fraction(1, TICKS), piece.is_key
        packet.dts, packet.pts = self.tick, self.tick + (held if 0 < held < MAX_STEP else 0)
        self.container.mux_one(packet)
        if piece.arrived - self.synced >= SYNC_SECONDS:
            self.synced = piece.arrived
            self.sync()

    def sync(self) -> None:
        self.file.flush()
        os.fdatasync(self.file)
