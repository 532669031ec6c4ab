"""Capture from real servers on loopback, through FFmpeg's decoders and GStreamer's."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2
import pytest

from edgetrack import EdgetrackError
from edgetrack.video.live.address import Address
from edgetrack.video.live.camera import Camera
from edgetrack.video.live.messages import SLOTS
from tests.support.cameras import PATIENCE, difference, next_picture, wait_for
from tests.support.rtsp import RtspServer, write_stream
from tests.support.web_camera import web_camera

PASSWORD = "zq@/#zq"
DECODERS = ("ffmpeg", "gstreamer")
BALL = "videotestsrc pattern=ball ! 'video/x-raw,width=161,height=121,framerate=100/1' ! appsink drop=true"


@pytest.fixture(scope="module")
def videos(tmp_path_factory, pictures):
    folder = tmp_path_factory.mktemp("streams")
    return {
        "h264": write_stream(folder / "h264.mp4", pictures[:25]),
        "h265": write_stream(folder / "h265.mp4", pictures[:25], codec="libx265"),
        "large": write_stream(folder / "large.mp4", [cv2.resize(image, (426, 238)) for image in pictures[:25]]),
    }


def first_error(source, **options):
    with Camera(source, **options) as camera, pytest.raises(EdgetrackError) as error:
        camera.wait_until_live()
    assert "zq" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("codec", ["h264", pytest.param("h265", marks=pytest.mark.once)])
def test_both_decoders_give_the_cameras_pictures(videos, pictures, codec):
    with RtspServer(videos[codec], PASSWORD) as server, ExitStack() as stack:
        typed = f"rtsp://admin:{PASSWORD}@127.0.0.1:{server.port}/stream"
        cameras = [stack.enter_context(Camera(typed, decoder=name, timeout=PATIENCE)) for name in DECODERS]
        for camera in cameras:
            picture = next_picture(
                camera, lambda new: difference(new.rgb(new.size), pictures[(new.number - 1) % 25]) < 2
            )
            assert picture.time <= time.monotonic()
            assert picture.utc - picture.time == pytest.approx(time.time() - time.monotonic(), abs=PATIENCE)
            assert b"zq" not in Path(f"/proc/{camera.capture.process.pid}/cmdline").read_bytes()
        loaded = ["libgstlibav" in Path(f"/proc/{camera.capture.process.pid}/maps").read_text() for camera in cameras]
        assert loaded == [False, True]


@pytest.mark.once
def test_a_camera_is_found_again_after_a_freeze_and_at_another_size(videos, caplog):
    with RtspServer(videos["h264"], PASSWORD) as server, ExitStack() as stack:
        cameras = [stack.enter_context(Camera(server.url, decoder=name, timeout=0.7)) for name in DECODERS]
        before = [next_picture(camera) for camera in cameras]
        server.freeze()
        wait_for(lambda: not any(camera.health.live for camera in cameras))
        assert all(camera.health.fps == 0 for camera in cameras)
        server.thaw()
        for camera, earlier in zip(cameras, before, strict=True):
            assert next_picture(camera, lambda picture: picture.connection > 1).number > earlier.number
        server.kill()
        wait_for(lambda: all("nothing listens" in (camera.health.problem or "") for camera in cameras))
        server.start(videos["large"])
        for camera in cameras:
            next_picture(camera, lambda picture: picture.size == (426, 238))
            assert camera.health.reconnects >= 2
    assert "sent nothing for 0.7 s" in caplog.text
    assert "the camera is back" in caplog.text
    assert "zq" not in caplog.text


@pytest.mark.once
def test_http_streams_play_and_may_change_size(pictures):
    pages = [("mjpeg", "ffmpeg"), ("mjpeg", "gstreamer"), ("live.flv", "gstreamer"), ("live.m3u8", "ffmpeg")]
    pages += [("raw.nut", "gstreamer"), ("resized.ts", "ffmpeg"), ("resized.ts", "gstreamer")]
    with web_camera(pictures[:1] * 25, PASSWORD) as host, ExitStack() as stack:
        cameras = [
            stack.enter_context(Camera(f"http://admin:{PASSWORD}@{host}/{page}", decoder=name, timeout=PATIENCE))
            for page, name in pages
        ]
        for camera in cameras[:-2]:
            assert difference(next_picture(camera).rgb((320, 240)), pictures[0]) < 3
        for camera in cameras[-2:]:
            picture = next_picture(camera, lambda picture: picture.size == (426, 238))
            assert difference(picture.rgb((320, 240)), pictures[0]) < 4
            assert picture.connection == 1


@pytest.mark.once
def test_each_fault_is_named(videos, pictures, tmp_path):
    (tmp_path / "video9").touch()
    with RtspServer(videos["h264"], "right") as server, web_camera(pictures) as web, ThreadPoolExecutor(3) as threads:
        host = f"127.0.0.1:{server.port}"
        causes = {
            f"rtsp://admin:zq@{host}/stream": "refused the user or password",
            f"rtsp://{host}/stream": "wants a user and password",
            f"{server.url}2": "no stream at that path",
            "rtsp://admin:zq@camera..invalid/stream": "is unknown",  # no resolver is asked for so ill-formed a name
            f"http://admin:zq@{web}/index.html": "not with a video stream",
            f"http://{web}/part1.ts": "is a file",
            "/dev/video-absent": "there is no camera at /dev/video-absent",
            Address("usb", str(tmp_path / "video9"), "video9", "video9"): "gives no video in that mode (Inappropriate",
            "videotestsrc password=zq ! queue": "no property",
            "videotestsrc ! fakesink": "ends in fakesink",
        }
        errors = threads.map(lambda source: first_error(source, timeout=PATIENCE), causes)
        for cause, error in zip(causes.values(), errors, strict=True):
            assert cause in error
        server.freeze()
        assert "does not answer" in first_error(server.url, timeout=0.2)


@pytest.mark.once
def test_a_certificate_must_be_trusted(videos, tmp_path, monkeypatch):
    pem = tmp_path / "camera.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera -addext"
    command = [*request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    with RtspServer(videos["h264"], PASSWORD, certificate=pem) as server:
        assert "is not trusted" in first_error(server.url, timeout=PATIENCE)
        with Camera(f"{server.url}#verify=no") as camera:
            next_picture(camera)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        with Camera(server.url) as camera:
            next_picture(camera)


def test_only_the_newest_frame_waits_and_held_ones_never_change():
    with Camera(BALL, largest=(80, 60), timeout=PATIENCE) as camera:
        assert camera.wait_until_live() == (161, 121)
        wait_for(lambda: camera.health.frames > 10)
        held = [(picture := next_picture(camera), picture.gray((80, 60))) for _ in range(2 * SLOTS)]
        assert held[0][0].number > 10
        assert held[0][0].layout.stored == (80, 60)
        health = camera.health
        assert health.frames - health.dropped in (len(held), len(held) + 1)
    assert camera.read() is None
    assert all((picture.gray((80, 60)) == first_seen).all() for picture, first_seen in held)
    assert len({first_seen.tobytes() for _, first_seen in held}) > SLOTS


@pytest.mark.once
def test_a_stuck_or_crashed_capture_is_replaced(monkeypatch, caplog):
    monkeypatch.setattr("edgetrack.video.live.camera.STUCK_SECONDS", 0.3)
    with Camera(BALL, timeout=0.5) as camera:
        for harm in (signal.SIGSTOP, signal.SIGSEGV):
            process = wait_for(lambda: camera.health.live and camera.capture).process
            connection = camera.health.reconnects + 1
            process.send_signal(harm)
            next_picture(camera, lambda picture, old=connection: picture.connection > old)
            assert process.returncode in (-signal.SIGKILL, -signal.SIGSEGV)
    assert "sends no picture" in caplog.text
    assert "crashed (status -11)" in caplog.text


def test_capture_dies_with_its_parent_and_never_runs_its_script(tmp_path):
    (tmp_path / "av.py").write_text("raise SystemExit('the current folder is not on the path')")
    (tmp_path / "app").mkdir()
    script = tmp_path / "app" / "main.py"
    script.write_text(f"""
import os, signal
from edgetrack.video.live.address import Address
from edgetrack.video.live.camera import Camera
print("ran", file=open("runs", "a"), flush=True)
camera = Camera({BALL!r}).start()
camera.wait_until_live()
print(camera.capture.process.pid, flush=True)
camera.capture.process.send_signal(signal.SIGSTOP)  # as if stuck in a driver
os.kill(os.getpid(), signal.SIGKILL)
""")
    child = int(subprocess.run([sys.executable, script], cwd=tmp_path, stdout=subprocess.PIPE).stdout)
    wait_for(lambda: not os.path.exists(f"/proc/{child}/exe"))  # noqa: PTH110 - Path's raises as a process ends
    assert (tmp_path / "runs").read_text() == "ran\n"


@pytest.mark.soak
@pytest.mark.parametrize("decoder", DECODERS)
def test_twenty_outages_of_each_kind_end_within_five_seconds(videos, decoder):
    with RtspServer(videos["h264"]) as server, Camera(server.url, decoder=decoder) as camera:
        delays = []
        for turn in range(40):
            connection = next_picture(camera).connection
            server.freeze() if turn % 2 else server.kill()
            wait_for(lambda: not camera.health.live)
            time.sleep(turn * 0.37 % 3)  # so that it returns at every stage of the back-off
            server.thaw() if turn % 2 else server.start(videos["h264" if turn % 4 else "large"])
            returned = time.monotonic()
            delays.append(next_picture(camera, lambda new, old=connection: new.connection > old).time - returned)
    print(f"{decoder}: back after {max(delays):.2f} s at most")
    assert max(delays) < 5
