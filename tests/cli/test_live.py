"""The one command, on real RTSP streams."""

import json
import resource
import socket

import av
import pytest

from tests.support.broker import Mosquitto, wait
from tests.support.live import Service, whole_lines, write_pacing
from tests.support.rtsp import RtspServer

pytestmark = pytest.mark.once

PASSWORD = "s3cr3t-pw"
GATE = "gate=225,100,225,239"


@pytest.fixture(scope="module")
def pacing(tmp_path_factory, pictures):
    return write_pacing(tmp_path_factory.mktemp("pacing") / "pacing.mp4", pictures)


@pytest.fixture(scope="module")
def camera(pacing):
    with RtspServer(pacing, PASSWORD) as server:
        yield server


@pytest.fixture
def dead_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"rtsp://admin:{PASSWORD}@127.0.0.1:{reserved.getsockname()[1]}/gone"


def test_a_site_counts_beside_a_dead_camera_and_goes_on_after_a_power_cut(tmp_path, finder, camera, dead_url):
    with (
        Mosquitto(tmp_path) as broker,
        broker.listen() as heard,
        socket.socket(type=socket.SOCK_DGRAM, family=socket.AF_UNIX) as systemd,
    ):
        (tmp_path / "site.toml").write_text(f"""
            model = "{finder}"
            events = "events.jsonl"
            counts = "counts.csv"
            mqtt = "{broker.url}"
            out = ["{{name}}.csv", "{{name}}.mp4"]
            [cameras.door]
            source = "{camera.url.replace(PASSWORD, "${DOOR}")}"
            classes = ["red"]
            groups.walker = ["green", "blue"]
            lines.gate = [[225, 100], [225, 239]]
            record = "recorded"
            [cameras.dead]
            source = "{dead_url}"
        """)
        systemd.bind(name := f"\0edgetrack{broker.port}")
        systemd.settimeout(60)
        environment = {"DOOR": PASSWORD, "NOTIFY_SOCKET": f"@{name[1:]}", "WATCHDOG_USEC": "1000000"}
        with Service(tmp_path, "--config", "site.toml", environment=environment) as service:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            wait(lambda: heard.events() and len(whole_lines(tmp_path / "door.csv")) > 100)
            wait(lambda: b"moof" in (tmp_path / "door.mp4").read_bytes())
            assert [service.stream(name)["state"] for name in ("door", "dead")] == ["live", "down"]
            shown = [service.said, *map(service.get, ("status", "metrics", "healthz"))]
        before = whole_lines(tmp_path / "events.jsonl")
        with Service(tmp_path, "--config", "site.toml", environment={"DOOR": PASSWORD}) as service:
            wait(lambda: len(heard.events()) > len(before))
            said = service.stop()
    events = whole_lines(tmp_path / "events.jsonl")
    assert events[: len(before)] == before
    assert json.loads(events[0]).items() >= {"stream": "door", "name": "gate", "event": "in", "class": "walker"}.items()
    kinds = [json.loads(event)["event"] for event in events]
    assert f"gate: {kinds.count('in')} in, {kinds.count('out')} out" in said
    assert len(whole_lines(next(tmp_path.glob("door_000001_*.csv")))) > 100
    for movie in (next(tmp_path.glob("door_000001_*.mp4")), tmp_path / "door.mp4", *(tmp_path / "recorded").iterdir()):
        with av.open(str(movie)) as container:
            assert next(container.decode(video=0)).width == 320
    assert PASSWORD not in str([shown, said, heard.messages, *tmp_path.rglob("*")])


def test_a_full_disk_is_reported_and_the_counting_goes_on(tmp_path, finder, clip, camera, edgetrack_command):
    edgetrack_command("run", clip, "--model", finder, "--max-frames", 1)  # caches the engine
    flags = f"--name door --line {GATE} --out t.csv --out t.mp4".split()
    with Service(
        tmp_path, camera.url, "--model", finder, *flags, environment={"PYTHONDONTWRITEBYTECODE": "1"}
    ) as service:
        wait(lambda: service.stream("door")["frames"])
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4000, 4000))
        wait(lambda: len(json.loads(service.get("healthz"))["problems"]) == 2)
        crossings = service.crossings("door")
        wait(lambda: service.crossings("door") > crossings)
        assert "cannot write t.csv" in service.stop()
    assert all(path.read_bytes().endswith(b"\n") for path in tmp_path.glob("t*.csv") if path.stat().st_size)


@pytest.mark.parametrize("fault", ["password", "address", "line"])
def test_a_run_that_cannot_start_names_the_cause(edgetrack_command, finder, camera, dead_url, fault):
    arguments, cause = {
        "password": ([camera.url.replace(PASSWORD, f"not-{PASSWORD}")], "password"),
        "address": ([dead_url, dead_url], "no camera answers"),
        "line": ([camera.url, "--line", "far=900,0,900,200"], "outside"),
    }[fault]
    said = edgetrack_command("run", *arguments, "--model", finder, status=1)
    assert cause in said.partition("error: ")[2]
    assert PASSWORD not in said
