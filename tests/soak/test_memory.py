"""Four streams for half an hour, with every output on and a viewer watching."""

import re
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from tests.support import scenes
from tests.support.broker import Mosquitto
from tests.support.live import Service
from tests.support.rtsp import RtspServer, write_stream

pytestmark = pytest.mark.soak

MINUTES, WARM_UP_MINUTES, NAMES = 30, 3, "abcd"


def megabytes(pid):
    """What the process and its capture processes hold, but for pages of files, which the kernel takes at will."""
    children = [child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in read(task).split()]
    sizes = re.findall(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB", read(Path(f"/proc/{pid}/status")))
    return sum(map(int, sizes)) * 1024 / 1e6 + sum(map(megabytes, children))


def read(path):
    try:
        return path.read_text()
    except OSError:  # the thread has just ended
        return ""


def test_memory_stays_flat(tmp_path, finder):
    # Green is away for longer than the tracker remembers it, so that new IDs keep coming.
    pictures = [scenes.picture(abs(index % 80 - 40), ["green"] * (index >= 40)) for index in range(160)]
    video = write_stream(tmp_path / "video.mp4", pictures, fps=10)
    with ExitStack() as running:
        server, broker = running.enter_context(RtspServer(video)), running.enter_context(Mosquitto(tmp_path))
        cameras = "".join(f'[cameras.{name}]\nsource = "{server.url}"\n' for name in NAMES)
        (tmp_path / "site.toml").write_text(f'{cameras}out = ["{{name}}.mp4", "{{name}}.jsonl"]\nrecord = "recorded"\n')
        flags = "--line gate=100,10,100,239 --zone yard=200,100,319,100,319,239,200,239 --events e.jsonl --counts c.csv"
        flags += " --config site.toml --roll-minutes 1 --keep-gb 0.005"
        service = running.enter_context(Service(tmp_path, "--model", finder, "--mqtt", broker.url, *flags.split()))
        service.get("healthz")
        began, samples = time.monotonic(), []
        while (minute := (time.monotonic() - began) / 60) < MINUTES:
            for path in ("metrics", "status", "frames?" + "&".join(f"{name}=0" for name in NAMES)):
                service.get(path)
            samples.append((minute, megabytes(service.process.pid)))
            time.sleep(2)
        assert all(service.crossings(name) > 10 * MINUTES for name in NAMES)
        service.stop()
    minutes, sizes = np.transpose(samples)
    by_minute = [np.median(sizes[minutes.astype(int) == minute]) for minute in range(WARM_UP_MINUTES, MINUTES)]
    print("\nMB in each minute after warm-up:", *(f"{size:.1f}" for size in by_minute))
    assert max(by_minute) < 1.05 * by_minute[0]
