"""Cameras and the broker fail twenty times each under the real program. `pytest -m soak -s` prints the figures."""

import json
import random
import time
from contextlib import ExitStack
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.broker import Mosquitto, wait
from tests.support.live import Service, whole_lines, write_pacing
from tests.support.rtsp import RtspServer

pytestmark = pytest.mark.soak

TIMES, RECOVERY_SECONDS = 20, 5


@pytest.fixture
def site(tmp_path, finder, pictures):
    videos = [write_pacing(tmp_path / f"{zoom}.mp4", pictures, zoom) for zoom in (1, 2)]
    with ExitStack() as running:
        victim, other = (running.enter_context(RtspServer(videos[0])) for _ in range(2))
        broker = running.enter_context(Mosquitto(tmp_path))
        heard = running.enter_context(broker.listen())
        flags = "--name victim --name other --line gate=225,100,225,239 --events events.jsonl --out {name}.csv"
        service = running.enter_context(
            Service(tmp_path, victim.url, other.url, "--model", finder, "--mqtt", broker.url, *flags.split())
        )
        wait(lambda: service.crossings("victim") and service.crossings("other"))
        yield SimpleNamespace(
            service=service, victim=victim, broker=broker, heard=heard, videos=videos, folder=tmp_path
        )


def check_nothing_else_was_harmed(site, drill, recoveries):
    other = site.service.stream("other")
    site.service.stop()
    events = list(map(json.loads, whole_lines(site.folder / "events.jsonl")))
    wait(lambda: len(site.heard.events()) >= len(events))
    assert {event["key"] for event in site.heard.events()} == {event["key"] for event in events}
    crossings = [event["event"] for event in events if event["stream"] == "other"]
    table = np.loadtxt(site.folder / "other.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2))
    pause = np.diff(table[:, 1]).max()
    print(
        f"\n{drill}: recovered in a median of {np.median(recoveries):.2f} s, at worst {max(recoveries):.2f} s. "
        f"The other stream dropped {other['dropped']} of {table[-1, 0]:.0f} frames and paused {pause:.2f} s at most. "
        f"All {len(events)} events reached the broker."
    )
    assert max(recoveries) < RECOVERY_SECONDS
    assert other["reconnects"] == 0
    assert set(table[:, 2]) == {1, 2}
    assert len(crossings) == pytest.approx(table[-1, 0] / 50, abs=1)
    assert all(first != second for first, second in pairwise(crossings))


@pytest.mark.parametrize("fault", ["kill", "freeze", "resize"])
def test_a_camera_comes_back_and_harms_no_other(site, fault):
    service, victim, chance, recoveries = site.service, site.victim, random.Random(0), []
    for turn in range(TIMES):
        victim.freeze() if fault == "freeze" else victim.kill()
        time.sleep(chance.uniform(0.5, 1.5) if fault == "resize" else chance.uniform(1, 9))
        frames = service.stream("victim")["frames"]
        victim.thaw() if fault == "freeze" else victim.start(site.videos[(turn + 1) % 2 * (fault == "resize")])
        back = time.monotonic()
        wait(lambda frames=frames: service.stream("victim")["frames"] > frames)
        recoveries.append(time.monotonic() - back)
        crossings = service.crossings("victim")
        wait(lambda crossings=crossings: service.crossings("victim") > crossings, 20)  # so the line is still in place
    check_nothing_else_was_harmed(site, fault, recoveries)
    owners = {tuple(line.split(",")[2:4]) for line in whole_lines(site.folder / "victim.csv")}
    assert len(owners) == len(dict(owners)), "an ID passed to another object"


def test_no_event_is_lost_while_the_broker_is_away(site):
    chance, recoveries = random.Random(0), []
    for _ in range(TIMES):
        site.broker.kill()
        time.sleep(chance.uniform(2, 9))
        due = len(whole_lines(site.folder / "events.jsonl"))
        site.broker.start()
        back = time.monotonic()
        wait(lambda due=due: len(site.heard.events()) >= due)
        recoveries.append(time.monotonic() - back)
        time.sleep(chance.uniform(0, 2))
    check_nothing_else_was_harmed(site, "broker", recoveries)
