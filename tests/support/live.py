"""The real program, running on live cameras, as a test or a drill watches it."""

import json
import os
import re
import signal
import subprocess
import sys
import urllib.request
from urllib.error import HTTPError

import numpy as np

from tests.support import scenes
from tests.support.broker import wait
from tests.support.rtsp import write_stream

LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_pacing(path, pictures, zoom=1):
    """There and back, so that the loop has no cut: green crosses x = 225 once each way in four seconds."""
    return write_stream(path, [np.repeat(np.repeat(each, zoom, 0), zoom, 1) for each in pictures + pictures[::-1]])


def paced_boxes(number):
    index = (number - 1) % 100
    return scenes.true_boxes(min(index, 99 - index))


def whole_lines(path):
    return path.read_text().split("\n")[:-1] if path.exists() else []


class Service:
    """`edgetrack run`, with its page on a free port."""

    def __init__(self, folder, *arguments, environment=(), **popen):
        self.log = folder / "said.log"
        command = [sys.executable, "-m", "edgetrack", "run", "--serve", "127.0.0.1:0", *map(str, arguments)]
        with self.log.open("w") as log:
            environment = os.environ | dict(environment)
            self.process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log, **popen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.said[-2000:])

    @property
    def said(self):
        return self.log.read_text()

    def get(self, path):
        def address():
            assert self.process.poll() is None, self.said
            return re.search(r"Page: (\S+)\n", self.said)

        try:
            return LOCAL.open(wait(address)[1] + path, timeout=60).read().decode(errors="replace")
        except HTTPError as unhealthy:
            return unhealthy.read().decode(errors="replace")

    def stream(self, name):
        return next(stream for stream in json.loads(self.get("status"))["streams"] if stream["name"] == name)

    def crossings(self, name):
        return sum(count for shape in self.stream(name)["shapes"] for _, _, count in shape["counts"])

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 128 + signal.SIGTERM
        assert "Traceback" not in self.said
        return self.said
