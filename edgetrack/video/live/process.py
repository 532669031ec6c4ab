"""One capture process, seen from outside. Unlike a thread, it can be killed when it is stuck in native code."""

import mmap
import os
import socket
import subprocess
import sys
import weakref
from collections import deque
from contextlib import suppress
from multiprocessing import Pipe

import numpy as np

from edgetrack.video.live.messages import SLOT_BYTES, SLOTS, Captured, Message, Order

MAX_LENT = 8  # slots; the rest stay free for frames on their way here
# Not `multiprocessing`, which would import the user's script again, nor -m, which would trust the current folder.
START = "import sys; sys.path[:] = sys.argv[2:]; from edgetrack.video.live.child.main import main; main(sys.argv[1])"


class CaptureProcess:
    """It dies with the thread that made it."""

    def __init__(self, order: Order) -> None:
        self.channel, theirs = Pipe()
        with theirs, open(os.memfd_create("edgetrack frames"), "r+b") as memory:  # noqa: PTH123
            memory.truncate(SLOTS * SLOT_BYTES)
            self.memory = mmap.mmap(memory.fileno(), 0, access=mmap.ACCESS_READ)
            self.process = subprocess.Popen(
                [sys.executable, "-c", START, str(memory.fileno()), *map(str, sys.path)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,  # native code prints addresses, passwords and all
                stderr=subprocess.DEVNULL,
                pass_fds=[memory.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent
            )
        self.lent = 0
        self.given_back: deque[int] = deque()  # filled by whichever thread drops a picture
        self.send(order)

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # `receive` tells of its death
            self.channel.send(message)

    def receive(self, timeout: float) -> Message:
        """Raises TimeoutError if it is stuck, and EOFError or another OSError if it has ended."""
        if not self.channel.poll(timeout):
            raise TimeoutError
        return self.channel.recv()

    def pixels(self, captured: Captured) -> np.ndarray:
        """The slot itself, until the array is dropped; or a copy, for a reader that holds on to many."""
        offset, _, height, stride = captured.layout.planes()[-1]
        pixels = np.frombuffer(self.memory, np.uint8, offset + height * stride, captured.slot * SLOT_BYTES)
        free = [self.given_back.popleft() for _ in range(len(self.given_back))]
        self.lent -= len(free)
        if self.lent < MAX_LENT:
            self.lent += 1
            weakref.finalize(pixels, self.given_back.append, captured.slot)
        else:
            pixels = pixels.copy()
            free.append(captured.slot)
        if free:
            self.send(free)
        return pixels

    def hang_up(self) -> None:
        """From any thread: wakes `receive`, and tells the process to finish."""
        with suppress(OSError), socket.fromfd(self.channel.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as twin:
            twin.shutdown(socket.SHUT_RDWR)

    def end(self, grace: float) -> int | None:
        """Its exit status; None if a driver holds it so that even a kill must wait."""
        self.channel.close()
        for patience in (grace, 1):
            with suppress(subprocess.TimeoutExpired):
                return self.process.wait(patience)
            self.process.kill()
        return None
