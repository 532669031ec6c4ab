import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack.analytics import Line, Standing, Zone
from edgetrack.errors import EdgetrackError
from edgetrack.outputs.page import StreamStatus
from edgetrack.outputs.page.site_text import site_text
from edgetrack.pipeline.site import read_site

GATE = StreamStatus("gate", source="csi://0", size=(1920, 1080))
NAMES = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\.#=[]${} "), min_size=1, max_size=12)


def drawing(*shapes, stream="gate"):
    return json.dumps({stream: [{"kind": kind, "name": name, "points": points} for kind, name, points in shapes]})


def load(folder, text):
    (folder / "site.toml").write_text(text, "utf-8")
    return read_site(folder / "site.toml").cameras


@settings(max_examples=40, derandomize=True, deadline=None)
@given(NAMES.map(str.strip).filter(lambda name: name and name.isprintable()), st.integers(2, 1920))
def test_what_is_drawn_is_what_loads(tmp_path_factory, name, x):
    line, zone = [(x, 0), (0, 1080)], [(0, 0), (x, 0), (x, 9.5)]
    text = site_text([GATE], drawing(("zone", f"{name}!", zone), ("line", name, line)))
    [camera] = load(tmp_path_factory.getbasetemp(), text)
    assert (camera.lines, camera.zones) == ((Line(name, line),), (Zone(f"{name}!", zone),))


def test_other_streams_keep_their_shapes_and_regions(tmp_path):
    door = Standing("line", "door", [(1, 2), (30, 40)], {})
    yard = StreamStatus("hof.süd", source="/video/a ${b}.mp4", size=(64, 48), shapes=[door], roi=(0, 0, 40, 40))
    first, second = load(tmp_path, site_text([GATE, yard], drawing()))
    assert (first.name, first.source, first.lines) == ("gate", "csi://0", ())
    assert (second.name, second.source, second.roi) == (yard.name, yard.source, yard.roi)
    assert second.lines == (Line("door", door.points),)


@pytest.mark.parametrize(
    ("names", "variables"),
    [(["gate", "a-b"], ["GATE_SOURCE", "A_B_SOURCE"]), (["a-b", "a.b"], ["CAMERA_1_SOURCE", "CAMERA_2_SOURCE"])],
)
def test_secret_sources_come_from_the_environment(tmp_path, monkeypatch, names, variables):
    sources = ["rtsp://admin:hunter2@127.0.0.1/main", "http://127.0.0.1/video?password=hunter2"]
    text = site_text([StreamStatus(name, source=source) for name, source in zip(names, sources, strict=True)], "{}")
    assert "hunter2" not in text
    for variable, source in zip(variables, sources, strict=True):
        monkeypatch.setenv(variable, source)
    assert [camera.source for camera in load(tmp_path, text)] == sources


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (drawing(("zone", "bow", [(0, 0), (90, 90), (90, 0), (0, 90)])), "crosses itself"),
        (drawing(("line", "far", [(0, 0), (1921, 9)])), "outside the picture"),
        (drawing(*[("line", "twin", [(0, 0), (9, 9)])] * 2), "named 'twin'"),
        (drawing(("line", "two\nrows", [(0, 0), (9, 9)])), "cannot name"),
        (drawing(("line", "huge", [(0, 0), (10**400, 9)])), "not a drawing"),
        (drawing(("line", 7, [(0, 0), (9, 9)])), "not a drawing"),
        ("[" * 100_000, "not a drawing"),
        ("[]", "not a drawing"),
    ],
    ids=range(8),
)
def test_what_a_run_would_refuse_is_refused_now(body, cause):
    with pytest.raises(EdgetrackError, match=cause):
        site_text([GATE], body)
