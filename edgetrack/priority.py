"""Work that may come late gives way to decoding and tracking, which may not."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NICENESS = 5  # a third of an ordinary thread's share; much less, and other programs could starve the detector


def thread_ids() -> set[int]:
    return {int(task.name) for task in Path("/proc/self/task").iterdir()}


def give_way(thread_id: int) -> None:
    """Linux keeps a priority for each thread, and the threads that one starts inherit it."""
    with suppress(OSError):  # it has ended
        os.setpriority(os.PRIO_PROCESS, thread_id, os.getpriority(os.PRIO_PROCESS, thread_id) + NICENESS)


@contextmanager
def native_threads_give_way() -> Iterator[None]:
    """Those that libraries start inside the block."""
    before = thread_ids()
    yield
    for thread_id in thread_ids() - before - {thread.native_id for thread in threading.enumerate()}:
        give_way(thread_id)
