import threading
from collections import deque

import pytest

from edgetrack.pipeline.shared_engine import Lane, SharedEngine
from tests.support.broker import wait


class Echo:
    """An engine that answers with its input, once it is let."""

    depth = 2

    def __init__(self):
        self.busy, self.seen, self.free = deque(), [], threading.Event()

    def submit(self, image):
        assert len(self.busy) < self.depth
        self.busy.append(image)
        self.seen.append(image)

    def collect(self):
        self.free.wait()
        if isinstance(answer := self.busy.popleft(), Exception):
            raise answer
        return answer


def test_streams_take_turns_and_a_camera_s_turn_goes_to_its_newest_frame():
    with SharedEngine(engine := Echo(), prompt=True) as shared:
        greedy, camera, modest = Lane(shared), Lane(shared), Lane(shared)
        greedy.submit("a1")
        wait(lambda: engine.seen)
        for name in ("a2", "a3", "a4"):
            greedy.submit(name)
        stale = camera.offer(lambda: pytest.fail("a replaced frame was converted"))
        modest.submit("c1")
        newest = camera.offer(lambda: "b2")
        engine.free.set()
        assert [greedy.collect() for _ in range(4)] == ["a1", "a2", "a3", "a4"]
    assert (stale.cancelled(), newest.result(), modest.collect()) == (True, "b2", "c1")
    assert engine.seen == ["a1", "a2", "b2", "c1", "a3", "a4"]


def test_an_engine_s_failure_reaches_every_stream():
    with SharedEngine(engine := Echo(), prompt=False) as shared:
        lanes = [Lane(shared) for _ in range(4)]
        for lane, image in zip(lanes, (MemoryError(), "running", "waiting"), strict=False):
            lane.submit(image)
        engine.free.set()
        wait(lambda: shared.failure)
        lanes[3].submit("later")
        for lane in lanes:
            with pytest.raises(MemoryError):
                lane.collect()
