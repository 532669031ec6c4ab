"""Labelled pictures, in the one form that every reader gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.model.config import LARGEST
from edgetrack.runtime.card import plain_name

IGNORED = -1  # the class of a box in which nothing is right or wrong, such as a crowd
MAX_CLASSES = LARGEST["classes"]


class Labels(NamedTuple):
    boxes: np.ndarray  # [n, 4] corners, as shares of the picture
    ids: np.ndarray
    classes: np.ndarray  # places in the source's list of classes, or IGNORED
    visible: np.ndarray  # the share of each object that can be seen

    @classmethod
    def of_still(cls, rows: Sequence[Sequence[float]]) -> "Labels":
        """From rows of corners and class."""
        table = np.reshape(np.array(rows, float), (-1, 5))
        return cls(table[:, :4], np.arange(len(table)), table[:, 4].astype(int), np.ones(len(table)))


@dataclass(frozen=True)
class Source:
    """One sequence, or one set of stills. Every object of its classes is labelled; others may be there unlabelled."""

    name: str
    classes: list[str]
    pictures: list[Path]
    labels: list[Labels]
    fps: float | None = None  # None for stills
    for_validation: bool = False


def checked_classes(names: Sequence[object], origin: Path | str) -> list[str]:
    classes = ["" if name is None else str(name).strip() for name in names]
    if not 0 < len(classes) <= MAX_CLASSES:
        raise EdgetrackError(f"{origin} names {len(classes)} classes.\nName from 1 to {MAX_CLASSES}.")
    if odd := [name for name in classes if not plain_name(name) or re.search(r"[,\x00-\x1f]", name)]:
        raise EdgetrackError(f"{origin} has a class called {odd[0]!r}.\nName it with no comma or control code.")
    return classes


def all_classes(sources: Sequence[Source]) -> list[str]:
    """In order of first mention. Names that differ only in letter case or underscores are one class."""
    named: dict[str, str] = {}
    for source in sources:
        for name in source.classes:
            named.setdefault(plain_name(name), name)
    return checked_classes(list(named.values()), "the data")


def places_in(known: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """Where each of `names` is in `known`, or -1."""
    places = {plain_name(name): place for place, name in enumerate(known)}
    return np.array([places.get(plain_name(name), -1) for name in names], int)


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise EdgetrackError(f"{path} is not UTF-8 text.\nSave it as UTF-8.") from error


def read_names(path: Path) -> list[str]:
    """One class to a line."""
    return checked_classes([line for line in read_text(path).splitlines() if line.strip()], path)
