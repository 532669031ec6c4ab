"""A text file of boxes, as a grid of cells: where the table starts, what separates its cells, and its numbers."""

import csv
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgetrack.errors import EdgetrackError

MAX_BYTES = 256 << 20
MAX_LINES_ABOVE = 100  # a file with no row by then is not a table of boxes
DELIMITERS = (";", "\t", ",", " ")  # the earlier wins a tie: beside a semicolon or a tab, a comma is a decimal mark
NUMBER = re.compile(r"[-+]?(\d+([.,]\d+|\.)?|\.\d+)([eE][-+]?\d+)?")
GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # 1.055 may be a thousand and fifty-five
FILLER = ' \t\xa0,;"'  # all that a spreadsheet's empty row holds


@dataclass(frozen=True)
class Table:
    path: Path
    above: list[str]  # the lines before the first row: a title, a header
    delimiter: str
    line_numbers: np.ndarray  # each row's line in the file, from 1
    cells: np.ndarray  # rows x columns: floats if every cell is a plain number, or else strings

    def error(self, row: int, cause: str, cure: str) -> EdgetrackError:
        return _error(self.path, self.line_numbers[row], cause, cure)

    def require(self, good: np.ndarray, values: np.ndarray, cause: str, cure: str) -> None:
        """Stop at the first row that is not `good`. Its value fills the `{}` in `cause`."""
        if not good.all():
            row = int(good.argmin())
            raise self.error(row, cause.format(f"{values[row]:.16g}"), cure)

    def is_blank(self, column: int) -> bool:
        return self.cells.dtype == object and not any(self.cells[:, column])

    def numbers(self, column: int, meaning: str) -> np.ndarray:
        values = self.cells[:, column]
        if values.dtype == object:
            values = self._parse(values.tolist(), meaning)
        self.require(np.isfinite(values), values, f"the {meaning} is {{}}", "Put a number there, or remove the line.")
        return values

    def texts(self, column: int) -> list[str]:
        cells = self.cells[:, column].tolist()
        return cells if self.cells.dtype == object else [f"{number:.16g}" for number in cells]

    def _parse(self, texts: list[str], meaning: str) -> np.ndarray:
        if self.delimiter != ",":
            self._refuse_grouping(texts, meaning)
        # Where a column has both marks, one of them groups thousands, and that is not guessed at.
        decimal_comma = self.delimiter != "," and not any("." in text for text in texts)
        value_of = dict.fromkeys(texts, 0.0)
        for text in value_of:
            try:
                value_of[text] = float(text.replace(",", ".") if decimal_comma else text)
            except ValueError:
                cause = f"the {meaning} is {text[:40]!r}, not a number"
                cure = "Write a plain number there, such as 1234.5, or remove the line."
                raise self.error(texts.index(text), cause, cure) from None
        return np.array([value_of[text] for text in texts])

    def _refuse_grouping(self, texts: list[str], meaning: str) -> None:
        """Among whole numbers, a mark before exactly three digits may be a spreadsheet's thousands separator."""
        marked = [row for row, text in enumerate(texts) if "." in text or "," in text]
        if 0 < len(marked) < len(texts) and all(GROUPED.fullmatch(texts[row]) for row in marked):
            cause = f"the {meaning} is {texts[marked[0]]}, which may be in thousands or a decimal"
            raise self.error(marked[0], cause, "Save the file with commas between columns and no thousands separator.")


def read_table(path: Path) -> Table:
    lines = _read_text(path).split("\n")
    filled = [number for number, line in enumerate(lines, 1) if line.strip(FILLER)]
    above: list[str] = []
    for first in filled[:MAX_LINES_ABOVE]:
        if delimiter := _delimiter_of_row(lines[first - 1]):
            numbers = [number for number in filled[len(above) :] if lines[number - 1][0] != "#"]
            rows = [lines[number - 1] for number in numbers]
            return Table(path, above, delimiter, np.array(numbers), _grid(path, rows, numbers, delimiter))
        above.append(lines[first - 1])
    return Table(path, above, ",", np.zeros(0, int), np.zeros((0, 0)))


def split(line: str, delimiter: str) -> list[str]:
    """A line's cells, without quotes or padding."""
    if delimiter == " ":
        line = " ".join(line.split())
    cells = line.split(delimiter)
    if '"' in line:
        with suppress(csv.Error):  # the cells then keep their quotes, and are refused where they are used
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return list(map(str.strip, cells))


def _error(path: Path, line: int, cause: str, cure: str) -> EdgetrackError:
    return EdgetrackError(f"{path}, line {line}: {cause}.\n{cure}")


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise EdgetrackError(f"{path} is not a file.\nName a text file with one box on each line.")
    if path.stat().st_size > MAX_BYTES:
        raise EdgetrackError(f"{path} is larger than {MAX_BYTES >> 20} MB.\nSplit it into shorter sequences.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise EdgetrackError(f"{path} is not UTF-8 text.\nSave it as UTF-8, with one box on each line.") from error


def _delimiter_of_row(line: str) -> str | None:
    """The delimiter that finds the most numbers in a line, or None for a title or a header."""
    numeric = {mark: [bool(NUMBER.fullmatch(cell)) for cell in split(line, mark)] for mark in DELIMITERS}
    best = max(DELIMITERS, key=lambda mark: sum(numeric[mark]))
    # A damaged first row must be reported, not skipped as a title, so two leading numbers are enough.
    is_row = sum(numeric[best]) >= 5 or numeric[best][:2] == [True, True]
    return best if is_row and line[0] != "#" else None


def _grid(path: Path, rows: list[str], numbers: list[int], delimiter: str) -> np.ndarray:
    # The usual file, all plain numbers, is read several times faster. Semicolons mean that a point is in doubt.
    if delimiter != ";":
        with suppress(ValueError):
            return np.loadtxt(rows, delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2)
    width = len(split(rows[0], delimiter))
    grid: list[str] = []
    for row, number in zip(rows, numbers, strict=True):
        cells = split(row, delimiter)
        if len(cells) != width:
            cause = f"there are {len(cells)} columns, but line {numbers[0]} has {width}"
            raise _error(path, number, cause, "Give every line the same columns, or remove the one that is cut short.")
        grid += map(sys.intern, cells)  # most cells repeat, and are then stored once
    return np.array(grid, dtype=object).reshape(-1, width)
