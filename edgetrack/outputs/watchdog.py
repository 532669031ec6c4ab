"""Tells systemd that the run is up and still turning, as sd_notify(3) does. Outside systemd it does nothing."""

import math
import os
import socket
import time
from contextlib import suppress

FEEDS_IN_A_PERIOD = 10


class Watchdog:
    def __init__(self) -> None:
        path = os.environ.get("NOTIFY_SOCKET", "")
        self.address = "\0" + path[1:] if path.startswith("@") else path
        microseconds = os.environ.get("WATCHDOG_USEC", "")
        self.pause = int(microseconds) / 1e6 / FEEDS_IN_A_PERIOD if microseconds.isdecimal() else math.inf
        self.fed = time.monotonic()

    def __enter__(self) -> "Watchdog":
        return self

    def ready(self) -> None:
        """Starts systemd's timer, so call it after the engine's build."""
        self.send(b"READY=1")

    def feed(self) -> None:
        """Call it from the work itself: a thread of its own would go on feeding a run that hangs."""
        if time.monotonic() - self.fed >= self.pause:
            self.fed = time.monotonic()
            self.send(b"WATCHDOG=1")

    def __exit__(self, *_: object) -> None:
        self.send(b"STOPPING=1")

    def send(self, message: bytes) -> None:
        if self.address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.sendto(message, socket.MSG_DONTWAIT, self.address)
