"""What a run tells the page. No text in here may hold a password."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from edgetrack.analytics import Standing


@dataclass(frozen=True)
class StreamStatus:
    name: str
    state: str = "starting"  # then live, down or ended
    detail: str = ""  # why it is not live
    source: str = ""
    size: tuple[int, int] | None = None  # the pixels that boxes, shapes and the region are in
    fps: float = 0
    detector_fps: float = 0
    delay: float = 0  # seconds from a decoded frame to its tracks
    frames: int = 0
    dropped: int = 0
    reconnects: int = 0
    shapes: Sequence[Standing] = ()
    roi: tuple[int, int, int, int] | None = None


@dataclass(frozen=True)
class Reports:
    """Asked on the server's thread, so none of them may block."""

    streams: Callable[[], Sequence[StreamStatus]]
    metrics: Callable[[], Mapping[str, float]]
    problems: Callable[[], Sequence[str]]

    def health(self) -> dict[str, Any]:
        streams, problems = self.streams(), list(self.problems())
        return {
            "healthy": not problems and all(stream.state in ("live", "ended") for stream in streams),
            "problems": problems,
            "streams": {stream.name: {"state": stream.state, "detail": stream.detail} for stream in streams},
        }

    def overview(self) -> dict[str, Any]:
        def flattened(shape: Standing) -> dict[str, Any]:
            return vars(shape) | {"counts": [[*key, count] for key, count in sorted(shape.counts.items())]}

        streams = [vars(stream) | {"shapes": list(map(flattened, stream.shapes))} for stream in self.streams()]
        return {"streams": streams, "problems": list(self.problems())}
