"""The tracking stage: the tracker on key frames, and optical flow between them."""

from collections import deque
from collections.abc import Generator, Iterator

from edgetrack.pipeline.match import match
from edgetrack.pipeline.spans import Span, joined
from edgetrack.pipeline.steps import Step, Steps
from edgetrack.pipeline.upstream import until_failure
from edgetrack.tracking import LOOKBACK, Tracker, Tracks
from edgetrack.video.flow import Flow

Tracked = Generator[tuple[Step, Tracks], None, None]


def follow(steps: Steps, tracker: Tracker, flow: Flow | None, appearance: bool) -> Tracked:
    """Frames come out a few key frames late, once no newly confirmed track can reach back to them."""
    spans: deque[Span] = deque()

    def release(leave: int) -> Iterator[tuple[Step, Tracks]]:
        while len(spans) > leave:
            yield from spans.popleft().finished(spans[0] if spans else None, flow)

    with until_failure(steps) as arriving:
        for step in arriving:
            if spans and flow:
                spans[-1].carry_to(step, flow)
            if step.detections is None:
                spans[-1].steps.append(step)
                continue
            tracks = update(tracker, step, spans[-1] if spans else None, flow, appearance)
            for ago, earlier in tracker.earlier():
                spans[-ago].tracks = joined(spans[-ago].tracks, earlier)
            spans.append(Span([step], tracks))
            yield from release(LOOKBACK + 1)
        yield from release(0)


def update(tracker: Tracker, step: Step, last: Span | None, flow: Flow | None, appearance: bool) -> Tracks:
    assert step.detections is not None
    rgb, step.rgb = step.rgb, None  # the step is held for a while yet
    looks = (rgb, flow.picture) if flow and appearance and rgb is not None else None
    camera = carried = None
    if flow and last and step.gray is not None and last.steps[0].gray is not None:
        camera = flow.camera_motion(last.steps[0].gray, step.gray, last.path[0])
        carried = last.carried_ids, last.path[-1]
    return match(tracker, step.detections, step.time, looks, carried, camera)
