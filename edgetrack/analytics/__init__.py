"""Counting: who crosses a line, and who is in a zone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgetrack.analytics.groups import Group
from edgetrack.analytics.shapes import Line, Zone
from edgetrack.analytics.totals import Event, Standing

if TYPE_CHECKING:
    from edgetrack.analytics.counter import Counter

__all__ = ["Counter", "Event", "Group", "Line", "Standing", "Zone"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command can check its options without waiting for NumPy.
    if name != "Counter":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.counter").Counter
