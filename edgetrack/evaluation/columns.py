"""Which column of a table holds what: by the header's names, or else in the MOTChallenge order."""

import logging
import re

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation.table import DELIMITERS, Table, split

log = logging.getLogger(__name__)

MOT_ORDER = ("frame", "id", "left", "top", "width", "height", "score", "class", "visibility")
# Header names, in lower case and without punctuation. The earlier wins: MOTChallenge's `x` is not `bb_left`.
NAMES = {
    "frame": ("frame", "frameid", "framenumber", "frameno", "frameindex", "frameidx"),
    "id": ("id", "trackid", "trackerid", "objectid", "targetid", "identity", "track"),
    "left": ("bbleft", "bboxleft", "left", "x1", "xmin", "bboxx", "x"),
    "top": ("bbtop", "bboxtop", "top", "y1", "ymin", "bboxy", "y"),
    "width": ("bbwidth", "bboxwidth", "width", "bboxw", "w"),
    "height": ("bbheight", "bboxheight", "height", "bboxh", "h"),
    "right": ("x2", "xmax", "right"),
    "bottom": ("y2", "ymax", "bottom"),
    "centre": ("cx", "xc", "xcenter", "xcentre", "centerx", "centrex"),  # known only so that it is refused
    "score": ("score", "conf", "confidence", "flag", "mark", "consider"),
    "class": ("class", "classname", "label", "classid", "cls", "category"),
    "visibility": ("visibility", "vis"),
    "time": ("time", "times", "seconds"),
}
MOT_LAYOUT = ", ".join(MOT_ORDER[:6])
LAYOUTS = f"{MOT_LAYOUT}; or a header that names frame, x1, y1, x2, y2"


def named_columns(table: Table) -> dict[str, int]:
    """The column of each meaning that the header names. Any lines but the header are titles or notes."""
    readings = [_named(split(line, mark)) for line in reversed(table.above[-3:]) for mark in DELIMITERS]
    best = max(readings, key=len, default={})
    return best if len(best) > 1 else {}


def find_columns(table: Table, named: dict[str, int]) -> dict[str, int]:
    """The column of each meaning that the table has."""
    rows, width = table.cells.shape
    in_mot_order = all(named.get(meaning, column) == column for column, meaning in enumerate(MOT_ORDER[:6]))
    has_corners = {"right", "bottom"} <= named.keys()
    if {"frame", "left", "top"} <= named.keys() and (has_corners or {"width", "height"} <= named.keys()):
        if in_mot_order and not has_corners and "id" in named:  # the later columns go by many names
            named = {m: c for c, m in enumerate(MOT_ORDER[:width]) if c not in named.values()} | named
        if rows and max(named.values()) >= width:
            raise table.error(0, f"there are {width} columns, fewer than the header names", "Make the two agree.")
        return {meaning: column for meaning, column in named.items() if not rows or not table.is_blank(column)}
    if not rows:
        if table.above:
            raise EdgetrackError(f"{table.path} holds text but no boxes.\nEach line needs {LAYOUTS}.")
        return {meaning: column for column, meaning in enumerate(MOT_ORDER[:6])}
    if "centre" in named:
        raise table.error(0, "the header above gives centres of boxes", f"Give {LAYOUTS}.")
    if named:
        if not in_mot_order or has_corners:
            cause = "the header above does not name a frame and a whole box"
            raise table.error(0, cause, f"Give {LAYOUTS}.")
        log.warning("%s: the header is not understood, so the columns are read as %s.", table.path, MOT_LAYOUT)
    if width < 6:
        raise table.error(0, f"there are only {width} columns", f"Each line needs {LAYOUTS}.")
    return {meaning: column for column, meaning in enumerate(MOT_ORDER[:width]) if not table.is_blank(column)}


def _named(header: list[str]) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    found = {meaning: [plain.index(name) for name in names if name in plain] for meaning, names in NAMES.items()}
    return {meaning: columns[0] for meaning, columns in found.items() if columns}
