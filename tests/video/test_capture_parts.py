"""The parts of capture that need no server."""

import re
from dataclasses import replace
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import EdgetrackError
from edgetrack.video.live.camera import Camera
from edgetrack.video.live.child import launch
from edgetrack.video.live.child.feed import LAG_TO_GIVE_UP, Backlog
from edgetrack.video.live.messages import Layout
from edgetrack.video.live.picture import LivePicture
from edgetrack.video.picture import Picture
from tests.support.cameras import difference


@pytest.mark.parametrize("bt709", [False, True])
@pytest.mark.parametrize("full_range", [False, True])
def test_colours_are_those_of_the_stream(bt709, full_range):
    colours = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)
    frame = av.VideoFrame.from_ndarray(colours.repeat(16, 0).repeat(16, 1), "rgb24").reformat(
        format="yuv420p",
        dst_colorspace="ITU709" if bt709 else "ITU601",
        dst_color_range="JPEG" if full_range else "MPEG",
    )
    layout = Layout((64, 64), (64, 64), tuple(plane.line_size for plane in frame.planes), bt709, full_range)
    picture = LivePicture(1, 0, 0, 1, layout, np.frombuffer(b"".join(map(bytes, frame.planes)), np.uint8))
    assert np.abs(picture.rgb((64, 64))[8::16, 8::16].astype(int) - colours).max() <= 2


@pytest.mark.parametrize("stored", [(320, 240), (160, 180)])
def test_a_crop_is_in_pixels_of_the_source_for_cameras_and_files(pictures, stored):
    frame = av.VideoFrame.from_ndarray(pictures[0], "rgb24")
    pixels = frame.reformat(*stored, "yuv420p").to_ndarray().ravel()
    layout = Layout((320, 240), stored, (stored[0], stored[0] // 2, stored[0] // 2), False, False)
    expected = cv2.resize(pictures[0][40:200, 8:200], (48, 40), interpolation=cv2.INTER_AREA)
    for picture in (LivePicture(1, 0, 0, 1, layout, pixels), Picture(frame, 1, 0)):
        assert difference(picture.rgb((48, 40), (8, 40, 200, 200)), expected) < 3
        gray = picture.gray((48, 40), (8, 40, 200, 200))
        assert np.corrcoef(gray.ravel(), cv2.cvtColor(expected, cv2.COLOR_RGB2GRAY).ravel())[0, 1] > 0.95
        assert picture.rgb((8, 8), (319.9, 239.9, 400, 400)).shape == (8, 8, 3)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(interval=st.integers(1, 150), cost=st.floats(0.001, 0.5))
def test_a_slow_decoder_stays_near_the_present_and_resumes_at_key_frames(interval, cost):
    backlog, decoded, busy_until = Backlog(), [], 0.0
    for number in range(600):
        now = number / 30
        backlog.add(SimpleNamespace(number=number, is_keyframe=number % interval == 0), now)
        while backlog.waiting and busy_until <= now:
            arrived, packet = backlog.waiting.popleft()
            assert now - arrived <= LAG_TO_GIVE_UP
            assert packet.is_keyframe or packet.number == decoded[-1] + 1
            decoded.append(packet.number)
            busy_until = now + cost
    assert len(decoded) + backlog.skipped + len(backlog.waiting) == 600
    assert cost > 1 / 31 or not backlog.skipped


def test_a_jetson_decodes_and_scales_in_hardware(monkeypatch):
    monkeypatch.setattr("platform.release", lambda: "5.15.148-tegra")

    def elements(description):
        return re.findall(r"(?:^|! )(\w+)(?= |$)", description)

    order = Camera("rtsp://camera/main", largest=(799, 448)).order
    assert order.gstreamer
    description = launch.for_packets(order, "hevc")
    assert elements(description) == ["appsrc", "h265parse", "nvv4l2decoder", "nvvidconv", "appsink"]
    assert "width=[2,800],height=[2,448]" in description
    sensor = Camera("csi://1#size=1280x720&fps=60").order
    assert elements(launch.for_sensor(sensor)) == ["nvarguscamerasrc", "nvvidconv", "appsink"]
    assert re.search("sensor-id=1 .*width=1280,height=720,framerate=60/1", launch.for_sensor(sensor))
    assert elements(launch.for_own(Camera("v4l2src ! nvv4l2decoder").order))[-2] == "nvvidconv"
    assert "nvvidconv" not in launch.for_own(Camera("v4l2src ! videoconvert ! video/x-raw,format=BGR").order)
    with pytest.raises(EdgetrackError, match="no Jetson"):
        launch.for_sensor(replace(sensor, jetson=False))
