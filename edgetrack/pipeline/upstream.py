"""How a stage that holds frames back reads the stage before it."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from edgetrack.errors import EdgetrackError

Item = TypeVar("Item")


@contextmanager
def until_failure(items: Generator[Item, None, None]) -> Iterator[Iterator[Item]]:
    """A cut-off video ends the items as a whole one does. Its error waits until the block has passed on its frames."""
    failures: list[Exception] = []

    def read() -> Iterator[Item]:
        try:
            yield from items
        except (EdgetrackError, OSError) as error:
            failures.append(error)

    with closing(items):
        yield read()
    if failures:
        raise failures.pop()
