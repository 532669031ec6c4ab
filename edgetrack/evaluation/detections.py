"""Saved detections: a MOTChallenge file, or the CSV that `edgetrack run` writes."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgetrack.evaluation.box_file import BoxFile

FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")  # the apostrophe that keeps a spreadsheet from running a name
UNNAMED = "object"


@dataclass(frozen=True, eq=False)
class SavedDetections:
    """One entry for each box, in order of frame."""

    frames: np.ndarray  # from 1
    boxes: np.ndarray  # x1, y1, x2, y2
    scores: np.ndarray
    classes: np.ndarray  # indices into `names`
    names: tuple[str, ...]
    times: np.ndarray | None  # seconds


def read_detections(path: Path | str) -> SavedDetections:
    """Read a MOTChallenge detection or result file, or a CSV whose header names frame, x1, y1, x2 and y2.

    IDs are ignored. Scores are 1 where the file has none. Classes come only from a column that a header names.
    """
    file = BoxFile(Path(path))
    frames = file.frames().astype(np.int64)
    order = np.argsort(frames, kind="stable")
    boxes = file.boxes()
    boxes[:, 2:] += boxes[:, :2]
    scores = file.numbers_or("score", 1)
    if (scores == -1).all():  # MOTChallenge's mark for an unused column
        scores = np.ones(len(file))
    names, classes = _classes(file)
    times = _times(file, frames, order) if "time" in file.columns else None
    return SavedDetections(frames[order], boxes[order], scores[order], classes[order], names, times)


def _classes(file: BoxFile) -> tuple[tuple[str, ...], np.ndarray]:
    if not (len(file) and "class" in file.named and "class" in file.columns):
        return (UNNAMED,), np.zeros(len(file), np.int64)
    texts = file.table.texts(file.columns["class"])
    name_of = {text: UNNAMED if text in ("", "-1") else FORMULA_GUARD.sub("", text) for text in set(texts)}
    index_of = {name: index for index, name in enumerate(sorted(set(name_of.values())))}
    return tuple(index_of), np.array([index_of[name_of[text]] for text in texts], np.int64)


def _times(file: BoxFile, frames: np.ndarray, order: np.ndarray) -> np.ndarray:
    times = file.numbers("time")
    onward = np.ones(len(times), bool)
    onward[order[1:]] = (np.diff(times[order]) >= 0) | (np.diff(frames[order]) == 0)
    cure = "Give times in seconds that rise with the frame, or remove the time column."
    file.table.require(onward, times, "the time is {}, earlier than that of the frame before", cure)
    return times[order]
