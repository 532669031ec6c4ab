from contextlib import ExitStack
from dataclasses import replace
from email import message_from_bytes
from http.client import HTTPConnection

import av
import numpy as np
import pytest

from edgetrack.frame import Frame
from edgetrack.outputs.page import LivePage, StreamStatus
from edgetrack.tracking import Tracks
from edgetrack.video.picture import Picture
from tests.support import scenes

ZOOM = 6  # the source is larger than its pictures, as after scaling in hardware


class Run:
    """A page, and the part of a run that feeds it."""

    def __init__(self, address="0", token=None):
        self.streams, self.problems, self.metrics, self.conversions = {}, [], {}, []
        self.page = LivePage(address, lambda: [*self.streams.values()], token, self.metrics.copy, self.problems.copy)

    def report(self, name="gate", **fields):
        live = StreamStatus(name, "live", source="csi://0", size=(320 * ZOOM, 240 * ZOOM))
        self.streams = self.streams | {name: replace(self.streams.get(name, live), **fields)}

    def show(self, index, name="gate", label="red", image=None):
        """Frame `index` of the scene, with a track on its red patch."""
        run, box = self, scenes.true_boxes(index)["red"][None] * np.float32(ZOOM)

        class Counted(Picture):
            def rgb(self, size):
                run.conversions.append((name, index))
                return super().rgb(size)

        decoded = av.VideoFrame.from_ndarray(scenes.picture(index) if image is None else image, "rgb24")
        tracks = Tracks(np.array([1]), box, np.ones(1), np.zeros(1, int), np.zeros(1, int))
        self.page.show(name, Frame(index + 1, index / 25, tracks, [label]), Counted(decoded, index + 1, 0))

    def ask(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.page.port, timeout=60)
        connection.request("GET" if body is None else "POST", path, body, headers)
        answer = connection.getresponse()
        answer.body = answer.read()
        answer.text = answer.body.decode(errors="replace")
        connection.close()
        return answer

    def frames(self, query):
        answer = self.ask(f"/frames?{query}")
        form = message_from_bytes(f"Content-Type: {answer.headers['content-type']}\n\n".encode() + answer.body)
        return [part.get_payload(decode=True) for part in form.get_payload()]


@pytest.fixture
def serve(monkeypatch, caplog):
    """Starts pages. None may log an error."""
    monkeypatch.delenv("EDGETRACK_TOKEN", raising=False)
    monkeypatch.delenv("EDGETRACK_HOSTS", raising=False)
    with ExitStack() as pages:

        def start(*arguments, **options):
            run = Run(*arguments, **options)
            run.report()
            pages.enter_context(run.page)
            return run

        yield start
    assert not caplog.get_records("call")


@pytest.fixture
def run(serve):
    return serve()
