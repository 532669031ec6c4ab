"""Track files: MOTChallenge text, CSV and JSON lines."""

import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path

from edgetrack.frame import Frame

COLUMNS = ("frame", "time", "id", "class", "score", "x1", "y1", "x2", "y2")
LONGEST_LINE = 1 << 16
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def records(frame: Frame) -> Iterator[tuple]:
    tracks, time = frame.tracks, round(frame.time, 6) if frame.utc is None else round(frame.utc, 3)
    scores, boxes = tracks.scores.astype(float).round(3).tolist(), tracks.boxes.astype(float).round(2).tolist()
    for number, label, score, box in zip(tracks.ids.tolist(), frame.labels, scores, boxes, strict=True):
        yield frame.number, time, number, label, score, *box


def as_text(cell: str) -> str:
    """The apostrophe keeps a spreadsheet from running a name as a formula."""
    return "'" * cell.startswith(FORMULA_STARTS) + cell


def drop_torn_line(path: Path) -> None:
    with path.open("rb+") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_LINE, 0))
        file.truncate(start + file.read(LONGEST_LINE).rfind(b"\n") + 1)


class TextWriter:
    def __init__(self, path: Path) -> None:
        self.file = path.open("w", encoding="utf-8", newline="")

    def flush(self) -> None:
        self.file.flush()

    def close(self) -> None:
        self.file.close()


class MotWriter(TextWriter):
    def write(self, frame: Frame) -> None:
        self.file.writelines(
            f"{number},{track},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},{score:.3f},-1,-1,-1\n"
            for number, _, track, _, score, x1, y1, x2, y2 in records(frame)
        )


class CsvWriter(TextWriter):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.table = csv.writer(self.file, lineterminator="\n")
        self.table.writerow(COLUMNS)

    def write(self, frame: Frame) -> None:
        self.table.writerows(
            (number, time, track, as_text(label), *rest) for number, time, track, label, *rest in records(frame)
        )


class JsonLinesWriter(TextWriter):
    def write(self, frame: Frame) -> None:
        self.file.writelines(json.dumps(dict(zip(COLUMNS, record, strict=True))) + "\n" for record in records(frame))
