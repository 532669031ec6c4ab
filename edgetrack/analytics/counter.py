"""One stream's lines and zones: frames in, events out."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from edgetrack.analytics.crossings import Crossings, Found
from edgetrack.analytics.groups import Group, group_of_each_class, plain
from edgetrack.analytics.names import check_distinct
from edgetrack.analytics.objects import Objects
from edgetrack.analytics.shapes import Line, Size, Zone
from edgetrack.analytics.totals import Event, Standing, Totals
from edgetrack.analytics.visits import Visits
from edgetrack.errors import EdgetrackError
from edgetrack.frame import Frame
from edgetrack.tracking import Tracks

LOST_SECONDS = 3.0  # out of sight for this long, an object has left
MOST_SHAPES = 100


class Counter:
    """Lines, zones and groups are objects or their text. `size` is that of the picture that they were drawn on."""

    def __init__(
        self,
        lines: Iterable[Line | str] = (),
        zones: Iterable[Zone | str] = (),
        groups: Iterable[Group | str] = (),
        size: Size | None = None,
    ) -> None:
        self.lines, self.zones, self.groups = parsed(Line, lines), parsed(Zone, zones), parsed(Group, groups)
        self.shapes: list[Line | Zone] = [*self.lines, *self.zones]
        if len(self.shapes) > MOST_SHAPES:
            raise EdgetrackError(f"there are {len(self.shapes)} lines and zones.\nA stream can have {MOST_SHAPES}.")
        check_distinct((shape.name for shape in self.shapes), "lines or zones")
        self.group_of = group_of_each_class(self.groups)
        self.crossings, self.visits = Crossings(self.lines), Visits(self.zones)
        self.objects = Objects(self.crossings.fields + self.visits.fields)
        self.totals = Totals()
        self.occupancy = dict.fromkeys(self.visits.names, 0)
        self.class_names: Sequence[str] = ()
        self.size: Size | None = None
        self.zoom = np.ones(2)  # from the shapes' pixels to the boxes'
        if size:
            self.resize(size)

    def resize(self, size: Size) -> None:
        """Say what size of picture the boxes are in from now on."""
        if self.size is None:
            for shape in self.shapes:
                shape.check_inside(size)
            self.size = size
        self.zoom = np.divide(size, self.size)

    def update(self, frame: Frame) -> list[Event]:
        return self.count(frame.tracks, frame.time, frame.class_names)

    def count(self, tracks: Tracks, time: float, class_names: Sequence[str] = ()) -> list[Event]:
        """As `update`, for the tracks of a bare `Tracker`. `time` is in seconds."""
        if not self.shapes:
            return []
        if time < self.objects.time:
            raise EdgetrackError(
                f"time went back from {self.objects.time} to {time}.\nUse a new Counter for each video."
            )
        self.class_names = class_names
        seen = self.objects.table["seen"]
        events = self.settle(time, np.flatnonzero(seen < min(time - LOST_SECONDS, self.objects.time)))
        boxes = tracks.boxes / np.tile(self.zoom, 2)
        points = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]])
        if self.size:  # feet below the picture are still in a zone that reaches its edge
            points = points.clip(1.5, np.subtract(self.size, 1.5))
        rows = self.objects.update(time, Tracks(tracks.ids, boxes, tracks.scores, tracks.classes, tracks.rows), points)
        table = self.objects.table
        return events + self.record(time, self.crossings.update(table, rows), self.visits.update(table, rows, time))

    def finish(self) -> list[Event]:
        """At the video's end, settle what is open. Whoever is in a zone on the last frame has not left it."""
        table, time = self.objects.table, self.objects.time
        crossed = self.crossings.settle(table, np.arange(len(table)))
        return self.record(time, crossed, self.visits.settle(table, np.flatnonzero(table["seen"] < time)))

    def lose_sight(self) -> list[Event]:
        """The camera is gone: settle every object."""
        return self.settle(self.objects.time, np.arange(len(self.objects.table)))

    def settle(self, time: float, rows: np.ndarray) -> list[Event]:
        if not len(rows):
            return []
        table = self.objects.table
        return self.record(time, self.crossings.settle(table, rows), self.visits.settle(table, rows))

    def record(self, time: float, *found: Found) -> list[Event]:
        ids = self.objects.table["id"]
        events = [
            Event(time, name, event, int(ids[row]), self.label(number), dwell)
            for row, name, event, number, dwell in chain(*found)
        ]
        for event in events:
            self.totals.count(event)
        if events:
            self.occupancy = dict(zip(self.visits.names, self.objects.table["visiting"].sum(0).tolist(), strict=True))
        return events

    def label(self, number: int) -> str:
        name = self.class_names[number] if self.class_names else str(number)
        return self.group_of.get(plain(name), name)

    def standings(self) -> list[Standing]:
        """Each line's and zone's counts so far, with its points in the boxes' pixels. Any thread may ask."""
        (across, down), occupancy = self.zoom.tolist(), self.occupancy
        return [
            self.totals.standing(shape, [(x * across, y * down) for x, y in shape.points], occupancy.get(shape.name, 0))
            for shape in self.shapes
        ]

    def snapshot(self) -> dict[str, list[dict[str, Any]]]:
        standings = self.standings()
        return {f"{kind}s": [one.as_json() for one in standings if one.kind == kind] for kind in (Line.kind, Zone.kind)}

    def summary(self) -> list[str]:
        return [str(standing) for standing in self.standings()]


def parsed(kind: Any, given: Iterable[Any]) -> list:
    items = [given] if isinstance(given, str) else given
    return [kind.parse(item) if isinstance(item, str) else item for item in items]
