"""What the pipeline yields for each frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.tracking import Tracks


class Scalable(Protocol):
    """A decoded picture, converted to whatever size is asked for."""

    @property
    def size(self) -> tuple[int, int]: ...

    def rgb(self, size: tuple[int, int]) -> np.ndarray: ...


@dataclass(frozen=True)
class Frame:
    number: int  # from 1
    time: float  # seconds from the first frame
    tracks: Tracks
    class_names: Sequence[str] = field(repr=False)
    render: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    utc: float | None = None  # of a live frame: when it was decoded, in Unix seconds
    delay: float | None = None  # of a live frame: the seconds from then until it had its tracks
    picture: Scalable | None = field(default=None, repr=False)

    @property
    def labels(self) -> list[str]:
        """The name of each track's class."""
        return [self.class_names[number] for number in self.tracks.classes]

    @property
    def image(self) -> np.ndarray:
        """A new copy of the upright RGB picture, converted when asked for."""
        if self.render is None:
            raise EdgetrackError("this run keeps no pictures.\nGive it a video, and leave `images` on.")
        return self.render()
