"""What passes between a camera and its capture process. Pixels go through shared memory, in numbered slots."""

from dataclasses import dataclass
from typing import NamedTuple

from edgetrack.video.containers import MAX_SIDE
from edgetrack.video.live.address import Address
from edgetrack.video.live.recording import Recording

Size = tuple[int, int]

SLOTS = 16
SLOT_BYTES = 2 * MAX_SIDE**2  # only the pages that are written take memory
CONNECT_SECONDS = 15  # from the start of an attempt to its first frame, which must wait for a key frame


@dataclass(frozen=True)
class Order:
    """Sent over the socket, since any user can read a process's arguments. After it come the slots given back."""

    address: Address
    name: str
    gstreamer: bool
    jetson: bool
    largest: Size | None
    recording: Recording | None
    timeout: float


class Layout(NamedTuple):
    """A YUV 4:2:0 picture, as three planes."""

    source: Size
    stored: Size  # smaller, where GStreamer has scaled it
    strides: tuple[int, ...]
    bt709: bool
    full_range: bool

    def planes(self) -> list[tuple[int, int, int, int]]:
        """Each plane's offset in the slot, width, height and stride."""
        width, height = self.stored
        half = (width + 1) // 2, (height + 1) // 2
        planes, offset = [], 0
        for (across, down), stride in zip((self.stored, half, half), self.strides, strict=True):
            planes.append((offset, across, down, stride))
            offset += down * stride
        return planes


class Connecting(NamedTuple):
    pass


class Captured(NamedTuple):
    slot: int
    layout: Layout
    time: float
    utc: float
    skipped: int  # frames left out since the last one


class Failed(NamedTuple):
    problem: str
    pause: float  # until the next attempt


class Recorded(NamedTuple):
    problem: str | None


Message = Connecting | Captured | Failed | Recorded
