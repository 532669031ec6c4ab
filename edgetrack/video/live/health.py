"""How a camera is doing."""

from dataclasses import dataclass

from edgetrack.video.live.messages import Size


@dataclass(frozen=True)
class Health:
    live: bool = False
    problem: str | None = None  # why not, as cause and cure, with no password; None during the first attempt
    size: Size | None = None
    fps: float = 0.0  # as measured
    frames: int = 0  # that came from the camera
    dropped: int = 0  # of those, never read
    reconnects: int = 0
    recording_problem: str | None = None
