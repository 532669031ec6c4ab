"""Truth and result files, as the rows that are scored."""

from pathlib import Path

import numpy as np

from edgetrack.evaluation.box_file import BoxFile
from edgetrack.evaluation.labelled import KNOWN_CLASSES, PEDESTRIAN, truth_classes
from edgetrack.evaluation.links import repeated_ids


def read_results(path: Path | str, length: int | None = None) -> np.ndarray:
    """Rows of frame, id, left, top, width, height. No frame may be past `length`."""
    return _tracks(BoxFile(Path(path)), length)


def read_truth(path: Path | str, length: int | None = None) -> np.ndarray:
    """As `read_results`, with three more columns: flag, class and visibility (-1 where there is none)."""
    return truth_rows(BoxFile(Path(path)), length)


def truth_rows(file: BoxFile, length: int | None = None, class_count: int | None = None) -> np.ndarray:
    """The classes are MOTChallenge's, or the sequence's own if it has a `class_count`."""
    tracks = _tracks(file, length)
    extras = [file.numbers_or("score", 1), file.numbers_or("class", PEDESTRIAN), file.numbers_or("visibility", -1)]
    truth = np.column_stack([tracks, *extras])
    if class_count:
        cause, cure = f"class {{}} is not from 1 to {class_count}", "Mend it, or add the class to labels.txt."
        file.table.require(np.isin(truth[:, 7], range(1, class_count + 1)), truth[:, 7], cause, cure)
        return truth
    classes = truth_classes(truth[:, 7], file.table.cells.shape[1])
    cure = "Use 1 for the objects to score, and 8 for those to ignore."
    file.table.require(np.isin(classes, KNOWN_CLASSES), classes, "class {} is not one of MOTChallenge's, 1 to 13", cure)
    if (classes != truth[:, 7]).any():  # these two columns are a place on the ground
        truth[:, 7:] = PEDESTRIAN, -1
    return truth


def _tracks(file: BoxFile, length: int | None) -> np.ndarray:
    frames, ids = file.frames(), file.whole_numbers("id")
    if length is not None:
        cure = "Check that the file belongs to this sequence, and seqLength in its seqinfo.ini."
        file.table.require(frames <= length, frames, f"frame {{}} is past the sequence's end, frame {length}", cure)
    repeats = repeated_ids(frames, ids)
    if len(repeats):
        first, again = repeats[repeats[:, 1].argmin()]
        cause = f"ID {ids[again]:.0f} is already in frame {frames[again]:.0f}, on line {file.table.line_numbers[first]}"
        untracked = "These look like detections. Track them first: edgetrack run --detections FILE"
        raise file.table.error(again, cause, untracked if ids[again] == -1 else "Give each box in a frame its own ID.")
    return np.column_stack([frames, ids, file.boxes()])
