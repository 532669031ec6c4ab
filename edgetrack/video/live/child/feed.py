"""Read a stream's packets as fast as they come, so that a slow decoder skips ahead and never falls behind."""

import threading
import time
from collections import deque
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edgetrack.errors import EdgetrackError
from edgetrack.video.live.child.recorder import Recorder
from edgetrack.video.live.messages import Order

LAG_TO_JUMP = 0.3  # seconds behind, from which a new key frame replaces all that waits
LAG_TO_GIVE_UP = 2.0  # and from which it is better to wait for one
MAX_PACE_GAP = 1.0  # a longer step in a playlist's timestamps is a break, not a pause


class Backlog:
    """Packets that wait for the decoder. What leaves always starts, and resumes, at a key frame."""

    def __init__(self) -> None:
        self.waiting: deque[tuple[float, av.Packet]] = deque()
        self.started, self.needs_key, self.skipped = False, True, 0

    def add(self, packet: av.Packet, now: float) -> None:
        lag = now - self.waiting[0][0] if self.waiting else 0
        if lag > (LAG_TO_JUMP if packet.is_keyframe else LAG_TO_GIVE_UP):
            self.skipped += len(self.waiting)
            self.waiting.clear()
            self.needs_key = True
        if packet.is_keyframe:
            self.started, self.needs_key = True, False
        if self.needs_key:
            self.skipped += self.started
        else:
            self.waiting.append((now, packet))


class Feed:
    def __init__(self, order: Order, container: InputContainer, stream: VideoStream, recorder: Recorder | None) -> None:
        self.order, self.container, self.stream, self.recorder = order, container, stream, recorder
        self.backlog, self.changed = Backlog(), threading.Condition()
        self.ended = False
        self.error: Exception | None = None
        self.thread = threading.Thread(target=self.read, daemon=True)
        self.thread.start()

    def read(self) -> None:
        packets = (packet for packet in self.container.demux(self.stream) if packet.size)
        try:
            for packet in paced(packets) if self.container.format.name == "hls" else packets:
                if self.recorder:
                    self.recorder.add(packet)
                with self.changed:
                    if self.ended:
                        break
                    self.backlog.add(packet, time.monotonic())
                    self.changed.notify()
        except Exception as error:
            self.error = error
        self.stop()

    def packets(self) -> Iterator[av.Packet]:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.backlog.waiting or self.ended)
                if not self.backlog.waiting:
                    break
                _, packet = self.backlog.waiting.popleft()
            yield packet
        if isinstance(self.error, av.FFmpegError):
            frozen = isinstance(self.error, TimeoutError | av.ExitError)
            what = f"sent nothing for {self.order.timeout:g} s" if frozen else f"broke off ({self.error.strerror})"
            raise EdgetrackError(f"{self.order.address} {what}.\nCheck the camera and its connection.")
        if self.error:
            raise self.error

    def take_skipped(self) -> int:
        with self.changed:
            skipped, self.backlog.skipped = self.backlog.skipped, 0
        return skipped

    def stop(self) -> None:
        with self.changed:
            self.ended = True
            self.changed.notify()

    def close(self) -> None:
        self.stop()
        self.thread.join()


def paced(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """A playlist's video comes seconds at a time."""
    due, last = time.monotonic(), None
    for packet in packets:
        if packet.dts is not None:
            stamp = float(packet.dts * packet.time_base)
            step = 0 if last is None else stamp - last
            due, last = max(due + (step if 0 < step < MAX_PACE_GAP else 0), time.monotonic() - MAX_PACE_GAP), stamp
            time.sleep(max(due - time.monotonic(), 0))
        yield packet
