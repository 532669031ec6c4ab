from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest

from edgetrack import EdgetrackError
from edgetrack.analytics import Line, Zone
from edgetrack.cli.run_site import site_of
from edgetrack.pipeline.settings import Camera
from edgetrack.pipeline.site import read_site

GATE = '[cameras.gate]\nsource = "rtsp://admin:s3cret@camera/main"\n'


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "site.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_site(tmp_path / "site.toml")

    return from_text


def test_a_whole_site(read, tmp_path):
    site = read("""
        events = "log/events.jsonl"
        model = "yard.onnx"
        precision = "INT8"
        size = [640, 480]
        serve = 8080
        classes = ["person", "car"]
        detect-every = "auto"

        [cameras.gate]
        source = "clip.mp4"
        lines.door = [[1, 2], [3, 4]]
        zones.yard = [0, 0, 9, 0, 9, 9]
        groups.vehicle = ["car", "truck"]
        roi = [0, 0, 100, 50]
        out = "{name}.csv"

        [cameras.desk]
        source = 0
        classes = "person"
        detect_every = 2
        fill_gaps = false
    """)
    assert (site.events, site.model) == (tmp_path / "log/events.jsonl", str(tmp_path / "yard.onnx"))
    assert (site.precision, site.size, site.serve) == ("int8", "640x480", "8080")
    gate = Camera(str(tmp_path / "clip.mp4"), "gate", ("person", "car"), ("vehicle=car,truck",), (0, 0, 100, 50))
    shapes = {"lines": (Line.parse("door=1,2,3,4"),), "zones": (Zone.parse("yard=0,0,9,0,9,9"),)}
    assert site.cameras == (
        replace(gate, **shapes, detect_every="auto", out=(tmp_path / "{name}.csv",)),
        Camera("0", "desk", ("person",), detect_every=2),
    )


@pytest.mark.parametrize(
    "text",
    [
        GATE.replace("\n", "\r") + 'line\N{NO-BREAK SPACE}= "door=1,2,3,4"',
        "\N{BYTE ORDER MARK}" + GATE.replace("\n", "\r\n") + '[cameras.gate.lines]\r\ndoor = "1, 2, 3, 4"',
        GATE.replace("[cameras.gate]", '[[camera]]\nName = "gate"') + "lines = {door = [1.0, 2, 3, 4]}",
        GATE.replace("[cameras.gate]", 'name = "gate"') + 'lines = ["door=1,2,3,4"]',
    ],
)
def test_other_ways_to_write_it(read, text):
    assert read(text) == read(GATE + "lines.door = [[1, 2], [3, 4]]")


def test_secrets_come_from_the_environment_whatever_they_hold(read, monkeypatch):
    monkeypatch.setenv("SECRET", secret := "p@ss/w%41rd#:?")
    site = read('token = "${SECRET}$${x}"\n' + GATE.replace("s3cret", "${SECRET}"))
    address = urlsplit(site.cameras[0].source)
    assert (address.hostname, unquote(address.password), site.token) == ("camera", secret, secret + "${x}")
    assert "p@ss" not in repr(site)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GATE + "clases = 'car'", r"cameras.gate: there is no key 'clases'.\nDid you mean 'classes'\?"),
        ("evnets = 'a.jsonl'\n" + GATE, "Did you mean 'events'"),
        (GATE.replace("source", "url"), "Did you mean 'source'"),
        (GATE + "mqtt = 'mqtt://me:s3cret@host'", "Move it to the top"),
        (GATE + "memory = 'rtsp://admin:s3cret@camera'", "memory: .*\nIt must be a whole number"),
        (GATE + "memory = true", "whole number"),
        (GATE + "detect_every = 2.5", 'a whole number, or "auto"'),
        (GATE + "fill_gaps = 'no'", "true or false"),
        (GATE + "fps = nan", "a number"),
        (GATE + "detect_every = 2\ndetect-every = 3", "given twice"),
        (GATE + "lines.door = [[1, 2, 3], [4]]", "lines: "),
        (GATE + "zones.yard = [0, 0, 9, 9, 9, 0, 0, 9]", "crosses itself"),
        (GATE.replace("admin", "${NO_SUCH_VARIABLE}"), "NO_SUCH_VARIABLE is not set"),
        (GATE.replace('"', ""), "not valid TOML.*line 2"),
        (GATE.encode("utf-16"), "not UTF-8"),
        ("precision = 'int4'\n" + GATE, '"fp32" or "fp16" or "int8"'),
        ("[cameras.gate]\nfps = 5", "there is no source"),
        ("cameras = ['rtsp://admin:s3cret@camera']", "needs a table"),
        ("", "there is no camera"),
        pytest.param("a = " + "[" * 100_000, "not valid TOML", id="deep"),
        pytest.param("#" * 300_000, "larger than", id="large"),
    ],
)
def test_a_mistake_is_named_and_no_password_is(read, text, cause):
    with pytest.raises(EdgetrackError, match=cause) as caught:
        read(text)
    assert "s3cret" not in str(caught.value)


def test_the_environment_fills_in_only_what_the_file_and_flags_leave_out(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGETRACK_MODEL", "elsewhere.onnx")
    monkeypatch.setenv("EDGETRACK_MQTT", "mqtt://127.0.0.1/yard")
    (config := tmp_path / "site.toml").write_text('model = "detr"\nsource = "a.mp4"')
    site = site_of(None, None, config)
    assert (site.model, site.mqtt) == ("detr", "mqtt://127.0.0.1/yard")
    assert site_of(None, None, config, model="transtrack").model == "transtrack"
