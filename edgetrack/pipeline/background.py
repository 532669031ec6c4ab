"""Run one stage of the pipeline on its own thread."""

import threading
from collections.abc import Generator
from contextlib import closing
from queue import Empty, Queue
from typing import TypeVar

Item = TypeVar("Item")


class End:
    def __init__(self, error: BaseException | None = None) -> None:
        self.error = error


def in_background(items: Generator[Item, None, None], ahead: int) -> Generator[Item, None, None]:
    """The same items, and then the same error if there is one, made at most `ahead` items early."""
    queue: Queue[Item | End] = Queue(ahead)
    stop = threading.Event()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    queue.put(item)
                    if stop.is_set():
                        return
            queue.put(End())
        except BaseException as error:
            queue.put(End(error))

    thread = threading.Thread(target=produce, name=f"edgetrack {getattr(items, '__name__', 'stage')}", daemon=True)
    thread.start()
    try:
        while not isinstance(item := queue.get(), End):
            yield item
        if item.error:
            raise item.error
    finally:
        stop.set()
        while thread.is_alive():  # make room, so that the producer sees the signal
            try:
                queue.get_nowait()
            except Empty:
                thread.join(0.005)
