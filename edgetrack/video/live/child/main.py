"""The capture process: connect, hand over frames, and after a failure connect again."""

import ctypes
import mmap
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection

from edgetrack.errors import EdgetrackError
from edgetrack.video.containers import MAX_SIDE
from edgetrack.video.live.child import gstreamer
from edgetrack.video.live.child.decoding import Decoded, decoded_by_ffmpeg
from edgetrack.video.live.child.feed import Feed
from edgetrack.video.live.child.launch import DECODERS
from edgetrack.video.live.child.opening import RefusedError, open_stream
from edgetrack.video.live.child.pipelines import decoded_by_gstreamer, from_pipeline
from edgetrack.video.live.child.recorder import Recorder
from edgetrack.video.live.messages import (
    SLOT_BYTES,
    SLOTS,
    Captured,
    Connecting,
    Failed,
    Message,
    Order,
    Recorded,
)

PR_SET_PDEATHSIG = 1
FIRST_PAUSE, MAX_PAUSE = 0.1, 1.0  # which leaves 4 of 5 seconds for the handshake and a key frame
REFUSED_PAUSES = (2, 10, 60)  # a camera may refuse while it boots, but locks an account that keeps failing


def main(memory_descriptor: str) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd signals every process; the parent ends this one in order
    with suppress(EOFError, ConnectionError):
        Capture(Connection(0), mmap.mmap(int(memory_descriptor), 0)).run()


class Capture:
    def __init__(self, channel: Connection, memory: mmap.mmap) -> None:
        self.channel, self.memory, self.sending = channel, memory, threading.Lock()
        self.order: Order = channel.recv()
        self.free = list(range(SLOTS))  # a stack, so that few are ever touched
        self.skipped = self.failures = self.refusals = 0

    def send(self, message: Message) -> None:
        with self.sending, suppress(ConnectionError):  # `collect_slots` finds that the parent has hung up
            self.channel.send(message)

    def collect_slots(self, wait: float = 0) -> None:
        while self.channel.poll(wait):
            self.free += self.channel.recv()

    def run(self) -> None:
        while True:
            with ExitStack() as connection:  # it closes after the report, since closing can stick too
                try:
                    self.attempt(connection)
                except (EOFError, ConnectionError):
                    return
                except Exception as error:
                    failed = self.failure(error)
                    self.send(failed)
            self.collect_slots(failed.pause)

    def failure(self, error: Exception) -> Failed:
        if isinstance(error, RefusedError):
            self.refusals += 1
            return Failed(str(error), REFUSED_PAUSES[min(self.refusals, len(REFUSED_PAUSES)) - 1])
        self.failures += 1
        address = self.order.address
        unforeseen = f"the capture of {address} failed: {address.scrubbed(repr(error))}.\nTry another decoder."
        pause = min(FIRST_PAUSE * self.failures**2, MAX_PAUSE)
        return Failed(str(error) if isinstance(error, EdgetrackError) else unforeseen, pause)

    def attempt(self, connection: ExitStack) -> None:
        order = self.order
        whole_pipeline = order.address.kind in ("csi", "pipeline")
        if order.gstreamer or whole_pipeline:
            gstreamer.library()  # slow the first time, so before frames begin to wait
        self.send(Connecting())
        if whole_pipeline:
            self.hand_over(connection.enter_context(closing(from_pipeline(order))), None)
        else:
            container, stream = open_stream(order)
            connection.enter_context(container)
            recorder = None
            if order.recording:
                recorder = Recorder(order.recording, order.name, stream, lambda problem: self.send(Recorded(problem)))
                connection.callback(recorder.close)
            feed = connection.enter_context(closing(Feed(order, container, stream, recorder)))
            in_gstreamer = order.gstreamer and stream.codec_context.name in DECODERS
            frames = decoded_by_gstreamer(order, feed) if in_gstreamer else decoded_by_ffmpeg(feed)
            self.hand_over(connection.enter_context(closing(frames)), feed)
        raise EdgetrackError(f"{order.address} ended its stream.\nCheck the camera and its connection.")

    def hand_over(self, frames: Iterator[Decoded], feed: Feed | None) -> None:
        for layout, planes in frames:
            decoded_at, utc = time.monotonic(), time.time()
            if max(layout.source) > MAX_SIDE:
                raise EdgetrackError(
                    f"{self.order.address} has a side of {max(layout.source)} pixels.\nSet it to {MAX_SIDE} or less."
                )
            self.failures = self.refusals = 0
            self.skipped += feed.take_skipped() if feed else 0
            self.collect_slots()
            if not self.free:
                self.skipped += 1
                continue
            slot = self.free.pop()
            for (offset, _, height, stride), plane in zip(layout.planes(), planes, strict=True):
                start = slot * SLOT_BYTES + offset
                self.memory[start : start + height * stride] = plane[: height * stride]
            self.send(Captured(slot, layout, decoded_at, utc, self.skipped))
            self.skipped = 0
