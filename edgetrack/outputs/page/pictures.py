"""Each stream's newest frame, turned into a JPEG only when a viewer asks, and then once for all of them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import cv2

from edgetrack.frame import Frame, Scalable

LONGEST_SIDE, QUALITY = 960, 75
SHORTEST_LIFE, LONGEST_LIFE = 0.05, 1.0  # seconds for which a JPEG is handed out, though newer frames have come
SHARE_OF_A_CORE = 0.2


@dataclass(frozen=True)
class Snapshot:
    """A picture with the tracks of that very frame, so that the two cannot drift apart."""

    number: int
    jpeg: bytes
    tracks: list[list[object]]  # ID, class and corners

    @classmethod
    def of(cls, frame: Frame, picture: Scalable) -> "Snapshot":
        scale = min(LONGEST_SIDE / max(picture.size), 1)
        width, height = (max(round(side * scale), 1) for side in picture.size)
        pixels = cv2.cvtColor(picture.rgb((width, height)), cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
        rows = zip(frame.tracks.ids.tolist(), frame.labels, frame.tracks.boxes.round().tolist(), strict=True)
        return cls(frame.number, jpeg, [[track, label, *box] for track, label, box in rows])


class Pictures:
    """Any thread may set `newest`. One thread alone calls `newer_than`."""

    def __init__(self) -> None:
        self.newest: dict[str, tuple[Frame, Scalable]] = {}
        self.snapshots: dict[str, Snapshot] = {}
        self.expiry: dict[str, float] = {}

    def newer_than(self, seen: Mapping[str, str]) -> dict[str, Snapshot]:
        """`seen` has the number of the frame that the viewer shows, for each stream that it wants."""
        names = [name for name in seen if name in self.newest]
        for name in names:
            self.renew(name, len(names))
        return {name: self.snapshots[name] for name in names if str(self.snapshots[name].number) != seen[name]}

    def renew(self, name: str, watched: int) -> None:
        frame, picture = self.newest[name]
        start, old = time.monotonic(), self.snapshots.get(name)
        if old and (old.number == frame.number or start < self.expiry[name]):
            return
        self.snapshots[name] = Snapshot.of(frame, picture)
        life = (time.monotonic() - start) * watched / SHARE_OF_A_CORE  # on a busy machine, the page gives way
        self.expiry[name] = start + min(max(life, SHORTEST_LIFE), LONGEST_LIFE)
