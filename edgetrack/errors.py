"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class EdgetrackError(Exception):
    """Bad input or a broken set-up. The message names the cause, then the cure."""


def check_format(version: int, newest: int, origin: object) -> None:
    if version > newest:
        raise EdgetrackError(f"{origin} was made by a newer edgetrack.\nUpgrade edgetrack here.")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra supplies."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise EdgetrackError(
            f"this needs {missing.name}, which is not installed.\n"
            f'In the edgetrack checkout, run: pip install ".[{extra}]"'
        ) from missing
