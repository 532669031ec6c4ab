"""`edgetrack.track` on a real RTSP stream."""

import os
import threading
import time
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

import edgetrack
from edgetrack.pipeline.live.run import LiveRun
from edgetrack.pipeline.options import Options
from edgetrack.pipeline.shared_engine import SharedEngine
from edgetrack.priority import NICENESS, thread_ids
from tests.support.live import paced_boxes, write_pacing
from tests.support.rtsp import RtspServer


def error_of(frame, offset=0):
    found = dict(zip(frame.labels, frame.tracks.boxes, strict=True))
    return np.abs(found.get("green", np.inf) - paced_boxes(frame.number - offset)["green"]).max()


def test_a_region_s_tracks_follow_a_camera_that_comes_back_larger(finder, pictures, tmp_path):
    small, large = (write_pacing(tmp_path / f"{zoom}.mp4", pictures, zoom) for zoom in (1, 2))
    before = thread_ids()
    with RtspServer(small) as server, closing(edgetrack.track(server.url, model=finder, roi="100,150,320,240")) as run:
        frames = list(islice(run, 12))
        assert np.median([error_of(frame) for frame in frames]) < 5
        assert {label for frame in frames for label in frame.labels} == {"green"}
        assert frames[-1].utc == pytest.approx(time.time(), abs=60)
        priorities = {os.getpriority(os.PRIO_PROCESS, thread) for thread in thread_ids() - before}
        assert min(os.nice(0) + NICENESS, 19) in priorities
        server.start(large)
        last = frames[-1]
        while (frame := next(run)).picture.size == (320, 240):
            last = frame
        frames = list(islice(run, 12))
        assert np.median([error_of(frame, last.number) for frame in frames]) < 12
        assert frames[0].time > last.time
        assert frames[0].image.shape == (240, 320, 3)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("edgetrack")]


def test_a_camera_s_engine_gives_all_cores_to_one_picture(finder):
    run = LiveRun("rtsp://127.0.0.1/never-opened", Options(model=finder))
    run.load()
    with closing(run.engine):
        assert SharedEngine(run.engine, prompt=True).depth == 1


@pytest.mark.parametrize("options", [{"fill_gaps": True}, {"fps": 5}, {"hold": 2}, {"roi": "1,2,3"}, {"timeout": 0}])
def test_bad_options_for_a_camera_fail_at_the_call(finder, options):
    with pytest.raises(edgetrack.EdgetrackError):
        edgetrack.track("rtsp://127.0.0.1/never-opened", model=finder, **options)
