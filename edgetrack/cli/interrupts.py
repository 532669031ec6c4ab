"""Ctrl-C and SIGTERM during a run take effect between frames, so that no file ends in half a frame."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def deferred_stop() -> Iterator[Callable[[], None]]:
    """Yields the call that exits if a signal has come. A second signal exits at once."""
    received: list[int] = []

    def stop_if_asked() -> None:
        if received:
            sys.exit(128 + received[0])

    def note(number: int, _: object) -> None:
        stop_if_asked()
        received.append(number)

    before = [signal.signal(number, note) for number in STOPS]
    try:
        yield stop_if_asked
    finally:
        for number, handler in zip(STOPS, before, strict=True):
            signal.signal(number, handler)
