"""The frames from one key frame up to the next, and the tracks that flow carries across them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

import numpy as np

from edgetrack.pipeline.steps import Step
from edgetrack.tracking import Tracks
from edgetrack.video.flow import Flow


def joined(*parts: Tracks) -> Tracks:
    """In order of ID. Where parts share an ID, the first one's row counts."""
    columns = [np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Tracks)]
    _, order = np.unique(columns[0], return_index=True)
    return Tracks(*(column[order] for column in columns))


def moved(tracks: Tracks, boxes: np.ndarray, keep: np.ndarray) -> Tracks:
    """Some of `tracks`, at places where no detection put them."""
    ids = tracks.ids[keep]
    return Tracks(ids, boxes[keep], tracks.scores[keep], tracks.classes[keep], np.full(len(ids), -1))


@dataclass
class Span:
    steps: list[Step]  # the key frame first
    tracks: Tracks  # on the key frame; it grows when tracks are confirmed later
    carried_ids: np.ndarray = field(init=False)
    path: list[np.ndarray] = field(init=False)  # the carried boxes on each step, and at last on the next key frame

    def __post_init__(self) -> None:
        self.carried_ids, self.path = self.tracks.ids, [self.tracks.boxes]

    def carry_to(self, step: Step, flow: Flow) -> None:
        self.path.append(carried(flow, self.steps[-1], step, self.path[-1]))

    def finished(self, following: "Span | None", flow: Flow | None) -> Iterator[tuple[Step, Tracks]]:
        """Flow drifts, so where the next key frame has the same track, the path is bent to end on it."""
        yield self.steps[0], self.tracks
        if len(self.steps) == 1 or flow is None:
            return
        steps = self.steps + following.steps[:1] if following else self.steps
        forward = self.forward_path(steps, flow)
        if following is None:
            for step, boxes in zip(steps[1:], forward[1:], strict=True):
                yield step, moved(self.tracks, boxes, in_view(boxes, flow))
            return
        start, end = self.tracks, following.tracks
        stays, is_new = np.isin(start.ids, end.ids), ~np.isin(end.ids, start.ids)
        drift = np.zeros_like(start.boxes)
        drift[stays] = end.boxes[~is_new] - forward[-1][stays]
        backward = path_along(flow, steps[::-1], end.boxes, is_new)[::-1]
        for index, step in enumerate(steps[1:-1], 1):
            share = (step.time - steps[0].time) / (steps[-1].time - steps[0].time)
            # A track that only one end has came or went at an unknown moment: the middle is the best guess.
            boxes = forward[index] + share * drift
            old = moved(start, boxes, (stays | (share <= 0.5)) & in_view(boxes, flow))
            new = moved(end, backward[index], is_new & (share > 0.5) & in_view(backward[index], flow))
            yield step, joined(old, new)

    def forward_path(self, steps: list[Step], flow: Flow) -> np.ndarray:
        late = ~np.isin(self.tracks.ids, self.carried_ids)
        path = path_along(flow, steps, self.tracks.boxes, late)
        path[:, ~late] = self.path
        return path


def carried(flow: Flow, before: Step, after: Step, boxes: np.ndarray) -> np.ndarray:
    assert before.gray is not None
    assert after.gray is not None
    return flow.carry(before.gray, after.gray, boxes)


def path_along(flow: Flow, steps: list[Step], boxes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Steps by boxes by corners. Only the chosen boxes move."""
    path = np.repeat(boxes[None], len(steps), axis=0)
    for index in range(1, len(steps) if chosen.any() else 0):
        path[index, chosen] = carried(flow, steps[index - 1], steps[index], path[index - 1, chosen])
    return path


def in_view(boxes: np.ndarray, flow: Flow) -> np.ndarray:
    return np.asarray(((boxes[:, 2:] > 0) & (boxes[:, :2] < flow.picture)).all(1))
