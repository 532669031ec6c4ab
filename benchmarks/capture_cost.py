"""Processor time that one 1080p, 30 FPS RTSP camera costs, for each frame: python -m benchmarks.capture_cost"""

import os
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from edgetrack.assets import DEMO_CLIP
from edgetrack.video.file import VideoFile
from edgetrack.video.live.camera import Camera
from tests.support.rtsp import RtspServer, write_stream

FRAMES, DETECT_EVERY = 300, 6
GRAY, RGB = (640, 360), (800, 448)


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(url: str, decoder: str) -> str:
    with Camera(url, decoder=decoder) as camera:
        for _ in range(30):
            camera.read()
        pid, dropped = camera.capture.process.pid, camera.health.dropped
        child, parent = processor_seconds(pid), time.process_time()
        for index in range(FRAMES):
            picture = camera.read()
            picture.gray(GRAY)
            if index % DETECT_EVERY == 0:
                picture.rgb(RGB)
        child, parent = (processor_seconds(pid) - child) / FRAMES, (time.process_time() - parent) / FRAMES
        dropped = camera.health.dropped - dropped
    return f"capture process {child * 1e3:.1f} ms, reader {parent * 1e3:.1f} ms, {dropped} dropped"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for codec in ("libx264", "libx265"):
            pictures = (picture.rgb((1920, 1080)) for picture in islice(cycle(VideoFile(DEMO_CLIP).pictures()), 60))
            video = write_stream(Path(folder) / f"{codec}.mp4", pictures, 30, codec, crf=26)
            with RtspServer(video) as server:
                for decoder in ("ffmpeg", "gstreamer"):
                    print(
                        f"{codec}, {video.stat().st_size * 4e-6:.1f} Mbit/s, {decoder}: {measure(server.url, decoder)}"
                    )
