"""Lines and zones as users give them, in pixels with y pointing down."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, TypeVar

from edgetrack.analytics.names import check_name, split_name
from edgetrack.errors import EdgetrackError

Point = tuple[float, float]
Edge = tuple[Point, Point]
Size = tuple[int, int]
AnyShape = TypeVar("AnyShape", bound="Shape")

MOST_CORNERS = 100
FURTHEST = 100_000  # pixels


@dataclass(frozen=True)
class Shape:
    name: str
    points: Sequence[Point]

    kind: ClassVar[str]
    events: ClassVar[tuple[str, str]]
    example: ClassVar[str]

    def __post_init__(self) -> None:
        check_name(self.name, self.kind)
        points = tuple((float(x), float(y)) for x, y in self.points)
        if not all(abs(value) <= FURTHEST for point in points for value in point):
            raise self.error("has a point that no picture could hold", "Give its points in pixels.")
        object.__setattr__(self, "points", points)

    @classmethod
    def parse(cls: type[AnyShape], text: str) -> AnyShape:
        return cls.from_numbers(*split_name(text, cls.kind, cls.example))

    @classmethod
    def from_numbers(cls: type[AnyShape], name: str, text: str) -> AnyShape:
        cure = f"Give x and y for each point, in pixels, like {cls.example}."
        try:
            values = [float(word) for word in re.findall(r"[^\s,;()\[\]]+", text)]
        except ValueError:
            raise EdgetrackError(f"the {cls.kind} {name!r} holds something other than numbers.\n{cure}") from None
        if len(values) % 2:
            raise EdgetrackError(f"the {cls.kind} {name!r} has {len(values)} numbers, an odd count.\n{cure}")
        return cls(name, tuple(zip(values[::2], values[1::2], strict=True)))

    @property
    def edges(self) -> list[Edge]:
        return list(zip(self.points, [*self.points[1:], self.points[0]], strict=True))

    def check_inside(self, size: Size) -> None:
        width, height = size
        for x, y in self.points:
            if not (0 <= x <= width and 0 <= y <= height):
                raise self.error(
                    f"is outside the picture at {x:g},{y:g}: the picture is {width}x{height}",
                    "Give its points in pixels of the source, from the top left corner.",
                )
        if max(map(max, self.points)) <= 1:
            raise self.error("lies within one pixel", f"Give pixels of the {width}x{height} picture, not fractions.")

    def error(self, cause: str, cure: str) -> EdgetrackError:
        return EdgetrackError(f"the {self.kind} {self.name!r} {cause}.\n{cure}")


class Line(Shape):
    kind, events, example = "line", ("in", "out"), "door=100,400,500,400"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.points) != 2 or self.points[0] == self.points[1]:
            raise self.error("needs exactly two different points", f"Write it like {self.example}.")

    @property
    def arrow(self) -> Point:
        """The way "in", of length 1: the right hand of someone who walks from the first point to the second."""
        (x1, y1), (x2, y2) = self.points
        length = math.dist(*self.points)
        return (y1 - y2) / length, (x2 - x1) / length


class Zone(Shape):
    kind, events, example = "zone", ("enter", "leave"), "yard=100,100,500,100,500,400,100,400"

    def __post_init__(self) -> None:
        super().__post_init__()
        # Drawing tools repeat a corner on a double click, and the first one to close the outline.
        object.__setattr__(self, "points", self.points and tuple(a for a, b in self.edges if a != b))
        if not 3 <= len(self.points) <= MOST_CORNERS:
            raise self.error(f"needs 3 to {MOST_CORNERS} different corners", f"Write it like {self.example}.")
        for first, second in combinations(self.edges, 2):
            neighbours = first[1] == second[0] or second[1] == first[0]
            if not neighbours and meet(first, second):
                raise self.error(
                    f"crosses itself: its side {spell(first)} meets its side {spell(second)}",
                    "List the corners in order around the outline.",
                )
        if not self.area:
            raise self.error("has no area", "Its corners must not all lie on one line.")

    @property
    def area(self) -> float:
        return abs(sum(turn((0, 0), *edge) for edge in self.edges)) / 2


def turn(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def meet(first: Edge, second: Edge) -> bool:
    return all(
        turn(*one, other[0]) * turn(*one, other[1]) <= 0 and min(one) <= max(other)  # the second, for sides in line
        for one, other in ((first, second), (second, first))
    )


def spell(points: Iterable[Point]) -> str:
    return " to ".join(f"{x:g},{y:g}" for x, y in points)


def parse_picture_size(text: str | None) -> Size | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[x\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,4})\s*", text.lower())):
        raise EdgetrackError(f"{text!r} is not a picture's size.\nWrite the width, then the height, such as 1920x1080.")
    return int(match[1]), int(match[2])
