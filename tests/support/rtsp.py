"""A camera on loopback: a real RTSP server that can be killed, frozen, and started again with another video."""

import json
import signal
import subprocess
from fractions import Fraction
from pathlib import Path
from urllib.parse import quote

import av
import numpy as np

import tests.support.tools  # noqa: F401 - it points child processes at the unpacked packages

SYSTEM_PYTHON = "/usr/bin/python3"  # the one with Debian's GStreamer bindings
PACKAGES = "python3-gi gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-good gstreamer1.0-plugins-bad"


def write_stream(path, pictures, fps=25, codec="libx264", crf=16):
    """Encoded as a camera would: no B-frames, and a key frame each second."""
    options = {"crf": str(crf), "preset": "veryfast", "tune": "zerolatency", "g": str(round(fps))}
    if codec == "libx265":
        options["x265-params"] = "log-level=none:open-gop=0"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, Fraction(fps), options)
        for index, image in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        container.mux(stream.encode(None))
    return path


class RtspServer:
    """Sends an H.264 or H.265 file as it is, in real time. Each client starts at the first frame."""

    def __init__(self, video, password=None, loop=True, certificate=None):
        self.video, self.password, self.loop, self.certificate = video, password, loop, certificate
        self.port, self.process = 0, None

    @property
    def url(self):
        login = f"admin:{quote(self.password, safe='')}@" if self.password else ""
        return f"{'rtsps' if self.certificate else 'rtsp'}://{login}127.0.0.1:{self.port}/stream"

    def start(self, video=None):
        """Returns once it listens, on the same port as before."""
        self.kill()
        self.video = video or self.video
        with av.open(str(self.video)) as container:
            codec = {"h264": "h264", "hevc": "h265"}[container.streams.video[0].codec_context.name]
        orders = {"video": str(self.video), "codec": codec, "port": self.port, "password": self.password}
        orders |= {"loop": self.loop, "certificate": self.certificate and str(self.certificate)}
        command = [SYSTEM_PYTHON, Path(__file__).with_name("rtsp_server.py")]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(json.dumps(orders), file=self.process.stdin, flush=True)
        port = self.process.stdout.readline()
        assert port, f"the RTSP server did not start. It needs: apt-get install {PACKAGES}"
        self.port = int(port)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def freeze(self):
        """Its connections stay open, and nothing comes."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
