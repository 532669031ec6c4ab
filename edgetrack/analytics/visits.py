"""Who is in which zone.

A visit starts with the first step inside. It ends once the object is clear of the outline, so that
dithering on the outline adds nothing.
"""

from collections.abc import Sequence

import numpy as np

from edgetrack.analytics.crossings import WIDER, Found, band
from edgetrack.analytics.objects import distance_to_segment
from edgetrack.analytics.shapes import Zone

LINGER_SECONDS = 5.0  # an object that stays just outside for this long has left


class Visits:
    def __init__(self, zones: Sequence[Zone]) -> None:
        self.names = [zone.name for zone in zones]
        self.outlines = [np.array(zone.edges) for zone in zones]
        each = (len(zones),)
        self.fields = [
            ("visiting", bool, each),
            ("entered_as", np.int64, each),  # the class, so that each class's entries and leavings balance
            ("first_inside", float, each),
            ("last_inside", float, each),
        ]

    def update(self, table: np.ndarray, rows: np.ndarray, time: float) -> Found:
        points = table["point"][rows]
        for zone, outline in enumerate(self.outlines):
            inside, visiting = contains(outline, points), table["visiting"][rows, zone]
            table["last_inside"][rows[inside], zone] = time
            for row in rows[inside & ~visiting].tolist():
                table["visiting"][row, zone], table["first_inside"][row, zone] = True, time
                table["entered_as"][row, zone] = table["class"][row]
                yield row, self.names[zone], "enter", table["class"][row], None
            if len(outside := rows[visiting & ~inside]):
                sides = outline[:, 1] - outline[:, 0]
                distances = distance_to_segment(table["point"][outside, None] - outline[:, 0], sides)
                clear = (distances > WIDER * band(table["box"][outside], sides)).all(1)
                for row in outside[clear | (time - table["last_inside"][outside, zone] > LINGER_SECONDS)].tolist():
                    yield from self.end(table, row, zone)

    def settle(self, table: np.ndarray, rows: np.ndarray) -> Found:
        for index, zone in np.argwhere(table["visiting"][rows]).tolist():
            yield from self.end(table, rows[index], zone)

    def end(self, table: np.ndarray, row: int, zone: int) -> Found:
        table["visiting"][row, zone] = False
        dwell = float(table["last_inside"][row, zone] - table["first_inside"][row, zone])
        yield row, self.names[zone], "leave", table["entered_as"][row, zone], round(dwell, 3)


def contains(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A point is inside if a ray from it to the right passes an odd number of sides."""
    (x1, y1), (x2, y2) = outline[:, 0].T[..., None], outline[:, 1].T[..., None]
    x, y = points.T
    passes = ((y1 > y) != (y2 > y)) & (((x - x1) * (y2 - y1) < (y - y1) * (x2 - x1)) == (y2 > y1))
    return passes.sum(0) % 2 == 1
