from contextlib import closing

import pytest

from edgetrack.pipeline.live.run import LiveRun
from edgetrack.pipeline.options import Options
from tests.support.rtsp import RtspServer, write_stream


@pytest.mark.once
def test_a_still_camera_rests_the_detector_and_whoever_stands_there_stays_tracked(finder, pictures, tmp_path):
    with RtspServer(write_stream(tmp_path / "still.mp4", pictures[:1] * 25)) as server:
        run, shown = LiveRun(server.url, Options(model=finder)), []
        with closing(iter(run)) as frames:
            while sum(map(bool, shown)) < 60:
                shown.append(next(frames).tracks.ids.tolist())
    assert shown[-60:] == [[1, 2]] * 60
    assert run.detections < 20
