"""Boxes between detections. A live run cannot bend its path to the next detection, so flow must do more than on a
file: follow size too, and keep a box that passes behind another from being dragged along with it."""

from dataclasses import dataclass, fields, replace

import numpy as np

from edgetrack.tracking import Tracks
from edgetrack.tracking.boxes import hidden_share
from edgetrack.video.flow import WINDOW, Flow, follow_points, grid, median

POINTS = grid(np.linspace(0.3, 0.7, 4), np.linspace(0.08, 0.7, 5))
PAIRS = np.triu_indices(len(POINTS), 1)
REACH = WINDOW[0] / 2  # pixels of the grey picture from which an edge that moves drags a point
MIN_POINTS = 4
MOST_GROWTH = 0.9  # in log size, each second
VELOCITY_SECONDS = 0.15  # the time over which velocity is averaged
FADE_SECONDS = 2.0  # and in which it fades, with nothing to follow
HIDDEN_SECONDS = 1.0  # how long a box goes on behind others
HIDDEN_SHARE = 0.5
TRUST = 0.8  # how far a detection moves a box from where flow had it


@dataclass(frozen=True)
class Carried:
    """One row for each track, in order of ID."""

    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    rows: np.ndarray  # in the latest detections
    velocity: np.ndarray  # pixels a second, against the background
    blind: np.ndarray  # seconds since flow had a clear view of it
    unseen: np.ndarray  # seconds since it was detected

    @classmethod
    def of(cls, tracks: Tracks) -> "Carried":
        count = len(tracks)
        fresh = np.zeros((count, 2)), np.full(count, np.inf), np.zeros(count)
        return cls(tracks.ids, tracks.boxes.astype(float), tracks.scores, tracks.classes, tracks.rows, *fresh)

    def corrected(self, tracks: Tracks) -> "Carried":
        """The tracker's verdict on this same frame, with those that it has lost behind others."""
        new = Carried.of(tracks)
        _, now, before = np.intersect1d(new.ids, self.ids, assume_unique=True, return_indices=True)
        detected = new.rows[now] >= 0
        old = self.boxes[before]
        new.boxes[now] = old + TRUST * detected[:, None] * (new.boxes[now] - old)
        new.velocity[now], new.blind[now] = self.velocity[before], self.blind[before]
        new.unseen[now] = self.unseen[before] * ~detected
        lost = np.flatnonzero(~np.isin(self.ids, new.ids) & (self.unseen <= HIDDEN_SECONDS))
        ghosts = replace(self, rows=np.full(len(self.ids), -1))
        both = {c.name: np.concatenate([getattr(new, c.name), getattr(ghosts, c.name)[lost]]) for c in fields(self)}
        keep = hidden_share(both["boxes"], both["rows"] >= 0) >= HIDDEN_SHARE
        keep[: len(new.ids)] = True
        order = np.flatnonzero(keep)[both["ids"][keep].argsort()]
        return Carried(**{name: column[order] for name, column in both.items()})

    def moved(
        self, flow: Flow, grays: tuple[np.ndarray, np.ndarray], seconds: float, camera: np.ndarray | None
    ) -> "Carried":
        corners, sizes = self.boxes[:, :2], self.boxes[:, 2:] - self.boxes[:, :2]
        starts = corners[:, None] + sizes[:, None] * POINTS
        ends, found = follow_points(*grays, starts * flow.scale)
        ends = ends / flow.scale
        clear = found & ~self.covered(starts, REACH / flow.scale)
        in_sight = clear.sum(1) >= MIN_POINTS
        # One that is always covered, such as a child in arms, is best off with whatever moves there.
        used = np.where((in_sight | (self.blind <= HIDDEN_SECONDS))[:, None], clear, found)
        followed = used.sum(1) >= MIN_POINTS

        middles = starts.mean(1)
        expected = self.velocity * seconds
        if camera is not None:
            expected += middles @ camera[:, :2].T + camera[:, 2] - middles
        shifts = np.where(followed[:, None], median(ends - starts, used), expected)
        growth = median(np.log(spans(ends) / spans(starts))[..., None], used[:, PAIRS[0]] & used[:, PAIRS[1]])
        growth[2 * used.sum(1) < len(POINTS)] = 0
        zoom = np.exp(growth.clip(-MOST_GROWTH * seconds, MOST_GROWTH * seconds))
        boxes = (self.boxes - np.tile(middles, 2)) * zoom + np.tile(middles + shifts, 2)

        weight = np.where(np.isfinite(self.blind), seconds / (seconds + VELOCITY_SECONDS), 1)[:, None]
        velocity = self.velocity + weight * (shifts - expected) / seconds
        velocity[~followed] *= np.exp(-seconds / FADE_SECONDS)
        blind = np.where(in_sight, 0, self.blind + seconds)
        return replace(self, boxes=boxes, velocity=velocity, blind=blind, unseen=self.unseen + seconds)

    def covered(self, points: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """Which of each box's points lie at a detected box of its class that ends lower, and so stands in front."""
        boxes, covered = self.boxes, np.zeros(points.shape[:2], bool)
        low, high = boxes[:, :2] - margin, boxes[:, 2:] + margin
        overlap = ((boxes[:, None, :2] < high) & (boxes[:, None, 2:] > low)).all(2)
        ahead = (boxes[:, None, 3] < boxes[:, 3]) & (self.classes[:, None] == self.classes) & (self.rows >= 0)
        back, front = np.nonzero(overlap & ahead)
        inside = ((points[back] >= low[front, None]) & (points[back] <= high[front, None])).all(2)
        np.logical_or.at(covered, back, inside)
        return covered


def spans(points: np.ndarray) -> np.ndarray:
    between = points[:, PAIRS[0]] - points[:, PAIRS[1]]
    return np.maximum(np.hypot(between[..., 0], between[..., 1]), 1e-6)
