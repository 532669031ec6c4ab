"""Several files in one run, and what the flags and names allow."""

import json
from pathlib import Path

import numpy as np
import pytest
import typer

import edgetrack
from edgetrack import EdgetrackError
from edgetrack.cli import run
from edgetrack.cli.run_site import run_site, site_of
from edgetrack.pipeline.naming import named
from edgetrack.pipeline.settings import Camera, parse_roi
from edgetrack.pipeline.station import Station
from tests.support import scenes


@pytest.fixture
def site(finder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*sources, names=None, config=None, **flags):
        return site_of(list(map(str, sources)), names, config, model=str(finder), **flags)

    return make


def test_files_that_share_an_engine_give_what_each_gives_alone(site, clip, pictures, capsys):
    back = scenes.write_video(Path("back.mp4"), pictures[::-1])
    for source in (clip, back):
        run_site(site(source, out=[Path("alone-{name}.csv")]))
    counting = {"lines": ["gate=225,100,225,239"], "groups": ["walker=green"], "classes": ["red,walker"]}
    run_site(site(clip, back, out=[Path("{name}.csv")], events=Path("events.jsonl"), **counting))
    for name in ("clip", "back"):
        assert Path(f"{name}.csv").read_bytes() == Path(f"alone-{name}.csv").read_bytes()
    events = map(json.loads, Path("events.jsonl").read_text().splitlines())
    assert [(event["stream"], event["event"]) for event in events] == [("clip", "in"), ("back", "out")]
    assert "gate: 0 in, 1 out (walker 0/1)" in capsys.readouterr().out.partition("back: 50 frames")[2]


def test_a_cut_off_file_harms_no_other(site, clip):
    Path("cut.mp4").write_bytes(clip.read_bytes()[:-4000])
    with pytest.raises(EdgetrackError, match=r"cut: cut\.mp4 is cut off"):
        run_site(site("cut.mp4", clip, out=[Path("{name}.txt")]))
    assert len(Path("cut.txt").read_text().splitlines()) < len(Path("clip.txt").read_text().splitlines()) == 100


@pytest.mark.parametrize("region", [{"roi": (320, 240, 100, 150)}, {"roi": "200,300,640,480", "drawn_at": "640x480"}])
def test_a_region_sees_only_its_part_and_reports_in_the_whole_picture(finder, clip, region):
    for frame in edgetrack.track(clip, model=finder, max_frames=20, **region):
        assert frame.labels == ["green"]
        assert np.abs(frame.tracks.boxes - scenes.true_boxes(frame.number - 1)["green"]).max() < 4
    assert frame.image.shape == (240, 320, 3)


@pytest.mark.parametrize(
    ("count", "flags", "cause"),
    [
        (2, {"out": [Path("tracks.csv")]}, "would both write"),
        (1, {"out": [Path("a.jsonl")], "events": Path("./a.jsonl")}, "would both write"),
        (2, {"counts": Path("{name}.csv")}, "all streams share"),
        (2, {"names": ["a", "A"]}, "two streams are named"),
        (2, {"names": ["a"]}, "one --name for each"),
        (1, {"names": ["../up"]}, "cannot name a stream"),
        (65, {}, "takes 64"),
        (1, {"config": Path("site.toml")}, "names its own cameras"),
        (1, {"roi": "0,0,400,100"}, "outside the picture, which is 320x240"),
        (1, {"roi": "0,0,nan,100"}, "not a region"),
        (2, {"lines": ["far=900,0,900,99"]}, "clip: .*outside"),
        (1, {"groups": ["pets=gren"]}, "Did you mean 'green'"),
        (1, {"detect_every": "often"}, "or auto"),
        (1, {"record": Path("kept")}, "for cameras"),
        (1, {"keep_gb": float("nan")}, "--keep-gb"),
    ],
)
def test_what_cannot_work_is_refused_before_the_engine_loads(site, clip, count, flags, cause):
    with pytest.raises(EdgetrackError, match=cause):
        Station(site(*[clip] * count, **flags))
    assert not list(Path().iterdir())


def test_default_names_are_distinct_and_hold_no_password():
    sources = ["rtsp://admin:secret@10.0.0.5/main", "a/yard.mp4", "b/Yard.mkv", "0", ".#odd+.mp4"]
    cameras = named([*map(Camera, sources), Camera("x.mp4", "yard")])
    assert [camera.name for camera in cameras] == ["10-0-0-5-main", "yard-2", "Yard-3", "video0", "__odd_", "yard"]


def test_flags_take_the_place_of_the_site_file_s_keys(site):
    Path("site.toml").write_text('events = "a.jsonl"\nmemory = 3\n[cameras.a]\nsource = "0"\nroi = [0, 0, 99, 99]\n')
    read = site(config=Path("site.toml"), events=Path("b.jsonl"), roi=" (50, 60) (10, 20.2)", memory=None)
    assert (read.events.name, read.cameras[0].roi, read.cameras[0].memory) == ("b.jsonl", (10, 20, 50, 60), 3)
    assert parse_roi([10, 20, 50, 60]) == read.cameras[0].roi


@pytest.mark.parametrize(
    ("line", "serve", "sources"),
    [
        ("a --serve", "", "a"),
        ("--serve 0 --wait", "", "0"),
        ("--serve a.mp4", "", "a.mp4"),
        ("--serve :81 a", ":81", "a"),
    ],
)
def test_serve_may_stand_without_an_address(line, serve, sources):
    app = typer.Typer(add_completion=False)
    app.command(cls=run.Command)(run.command)
    given = typer.main.get_command(app).make_context("run", line.split()).params
    assert (given["serve"], *given["sources"]) == (serve, sources)
