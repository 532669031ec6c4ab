"""Who has crossed which line.

A crossing counts once the object is clear of a band around the line, so dithering inside the band adds nothing.
After a count the band is wider, until the object has left that too.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from edgetrack.analytics.shapes import Line

BAND = (0.15, 0.1)  # on each side, in the box's width and height, since a box's jitter grows with both
LEAST_BAND = 2.0  # pixels
WIDER = 2.0

Found = Iterator[tuple[int, str, str, int, float | None]]  # the object's row, the shape's name, event, class, dwell


def band(boxes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """In pixels, for each box [n, 4] and each line's direction [m, 2], as [n, m]."""
    across = spans[:, ::-1] ** 2 / (spans**2).sum(1, keepdims=True)
    return np.maximum(np.sqrt(((boxes[:, 2:] - boxes[:, :2]) * BAND) ** 2 @ across.T), LEAST_BAND)


class Crossings:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.names = [line.name for line in lines]
        ends = np.array([line.points for line in lines]).reshape(-1, 2, 2)
        self.starts, self.spans = ends[:, 0], ends[:, 1] - ends[:, 0]
        self.lengths = np.hypot(*self.spans.T)
        each = (len(lines),)
        self.fields = [
            ("across", float, each),  # pixels from the line; positive on the "in" side
            ("along", float, each),  # 0 at the first point, 1 at the second
            ("facing", np.int8, each),  # the side that it is on now: 1, -1, or 0 while it has only been on the line
            ("net", np.int8, each),  # passes through the segment, in minus out, since it was last clear of the band
            ("was_clear", bool, each),
            ("wary", bool, each),  # it has been counted, and is still near the line
        ]

    def update(self, table: np.ndarray, rows: np.ndarray) -> Found:
        x, y = (table["point"][rows, axis, None] - self.starts[:, axis] for axis in (0, 1))
        dx, dy = self.spans.T
        across, along = (y * dx - x * dy) / self.lengths, (x * dx + y * dy) / self.lengths**2
        faced, net = table["facing"][rows], table["net"][rows]
        facing = np.where(across == 0, faced, np.sign(across).astype(np.int8))

        passed = objects, lines = np.nonzero(facing * faced < 0)
        last_across, last_along = table["across"][rows[objects], lines], table["along"][rows[objects], lines]
        place = last_along + (along[passed] - last_along) * last_across / (last_across - across[passed])
        net[passed] = (net[passed] + facing[passed] * (abs(place - 0.5) <= 0.5 + 1e-9)).clip(-1, 1)

        wary, narrow = table["wary"][rows], band(table["box"][rows], self.spans)
        far = abs(across) > WIDER * narrow
        clear = far | ((abs(across) > narrow) & ~wary)
        crossed = clear & (net * facing > 0)
        yield from self.counted(table, rows, crossed, facing)
        table["across"][rows], table["along"][rows], table["facing"][rows] = across, along, facing
        table["net"][rows], table["wary"][rows] = net * ~clear, (wary | crossed) & ~far
        table["was_clear"][rows] |= clear

    def settle(self, table: np.ndarray, rows: np.ndarray) -> Found:
        """Count the objects that came from one side and were lost just past the line, as at the picture's edge."""
        facing = table["facing"][rows]
        crossed = table["was_clear"][rows] & ~table["wary"][rows] & (table["net"][rows] * facing > 0)
        yield from self.counted(table, rows, crossed, facing)
        table["net"][rows] *= ~crossed
        table["wary"][rows] |= crossed

    def counted(self, table: np.ndarray, rows: np.ndarray, crossed: np.ndarray, facing: np.ndarray) -> Found:
        for index, line in np.argwhere(crossed).tolist():
            yield (
                rows[index],
                self.names[line],
                "in" if facing[index, line] > 0 else "out",
                table["class"][rows[index]],
                None,
            )
