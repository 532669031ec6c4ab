"""Recording without re-encoding."""

import resource
import shutil
from contextlib import ExitStack
from itertools import count, pairwise
from types import SimpleNamespace

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import EdgetrackError
from edgetrack.video.live.camera import Camera
from edgetrack.video.live.child.recorder import Recorder
from edgetrack.video.live.child.segment import MAX_AHEAD, Clock, Piece
from edgetrack.video.live.recording import Recording
from tests.support import scenes
from tests.support.cameras import PATIENCE, next_picture, wait_for
from tests.support.rtsp import RtspServer, write_stream
from tests.support.web_camera import web_camera


@pytest.fixture(scope="module")
def video(tmp_path_factory, pictures):
    return write_stream(tmp_path_factory.mktemp("stream") / "video.mp4", pictures)


@pytest.fixture
def record(monkeypatch):
    """Feeds a file to a recorder at once, while its clock shows 25 frames a second. Returns its reports."""

    def run(video, plan, laps=1, name="gate", between_laps=lambda: None):
        clock = SimpleNamespace(monotonic=count(0, 1 / 25).__next__)
        monkeypatch.setattr("edgetrack.video.live.child.recorder.time", clock)
        reports = []
        with av.open(str(video)) as container:
            packets = [packet for packet in container.demux(video=0) if packet.size]
            recorder = Recorder(plan, name, container.streams.video[0], reports.append)
            for _ in range(laps):
                for packet in packets:
                    recorder.add(packet)
                wait_for(recorder.queue.empty)
                between_laps()
            recorder.close()
        return reports

    return run


def frames_of(path):
    with av.open(str(path)) as container:
        return list(container.decode(video=0))


def pixels(*paths):
    return [frame.to_ndarray().tobytes() for path in paths for frame in frames_of(path)]


def test_files_roll_over_and_hold_the_very_same_frames(record, video, tmp_path):
    assert record(video, Recording(tmp_path, seconds=2, reserve=0), laps=3) == [None]
    files = sorted(tmp_path.iterdir())
    assert [len(frames_of(file)) for file in files] == [50, 50, 50]
    assert pixels(*files) == pixels(video) * 3


def test_reordered_frames_keep_their_times(record, pictures, tmp_path):
    video = scenes.write_video(tmp_path / "b-frames.mp4", pictures[:20])
    record(video, Recording(tmp_path / "out", reserve=0))
    [file] = (tmp_path / "out").iterdir()
    assert [later.time - earlier.time for earlier, later in pairwise(frames_of(file))] == pytest.approx([0.04] * 19)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.none() | st.floats(-3, 3) | st.floats(-1e6, 1e6)] * 2), min_size=2))
def test_timestamps_rise_whatever_the_cameras_clock_does(stated):
    pieces = [Piece(b"", False, number / 25, *pair) for number, pair in enumerate(stated)]
    for (decoded, shown), (next_decoded, next_shown) in pairwise(map(Clock(pieces[0]).stamps, pieces)):
        assert 0 < decoded < next_decoded <= next_shown <= shown + MAX_AHEAD


def test_the_limit_holds_across_restarts_and_takes_only_own_files(record, video, tmp_path):
    others = ["gate.ts", "gate_000001_20200101T000000Z.ts.keep", "gate2_000001_20200101T000000Z.ts", "notes.txt"]
    for name in others:
        (tmp_path / name).write_bytes(b"mine")
    (tmp_path / "gate_000002_20200101T000000Z.ts").symlink_to("notes.txt")
    from_a_clock_that_was_ahead = tmp_path / "gate_000003_20990101T000000Z.ts"
    from_a_clock_that_was_ahead.write_bytes(bytes(200_000))
    for _ in range(2):
        record(video, Recording(tmp_path, limit=300_000, reserve=0), laps=3)
        own = [file for file in tmp_path.iterdir() if file.name not in others and not file.is_symlink()]
        assert 200_000 < sum(file.stat().st_size for file in own) <= 300_000
    assert not from_a_clock_that_was_ahead.exists()
    assert pixels(max(own)) == pixels(video)[25:]
    assert len(list(tmp_path.iterdir())) == len(own) + len(others) + 1


def test_a_name_cannot_leave_the_folder(record, video, tmp_path):
    record(video, Recording(tmp_path / "out", reserve=0), name="../up")
    assert [file.parent.name for file in tmp_path.rglob("*.ts")] == ["out"]


def test_recording_resumes_after_the_disk_refuses_a_write(record, video, tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, usual[1]))
    try:
        plan = Recording(tmp_path, reserve=0)
        reports = record(video, plan, laps=4, between_laps=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, usual))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "File too large" in reports[0]
    assert reports[1:] == [None]
    cut, resumed = sorted(tmp_path.iterdir())
    assert frames_of(cut)
    assert pixels(resumed)[-50:] == pixels(video)


@pytest.mark.once
def test_a_killed_capture_leaves_files_that_play_and_a_full_disk_stops_nothing(video, pictures, tmp_path):
    plan = Recording(tmp_path / "out", reserve=0)
    full = Recording(tmp_path / "full", reserve=2 * shutil.disk_usage(tmp_path).total)
    with RtspServer(video, "zq") as server, web_camera(pictures) as host, ExitStack() as stack:
        sources = {"h264": (server.url, plan), "mjpeg": (f"http://{host}/mjpeg", plan), "full": (server.url, full)}
        *cameras, starved = (
            stack.enter_context(Camera(url, name=name, recording=recording, timeout=PATIENCE))
            for name, (url, recording) in sources.items()
        )
        for camera in cameras:
            wait_for(lambda name=camera.name: sum(f.stat().st_size for f in plan.folder.glob(f"{name}_*")) > 100_000)
            camera.capture.process.kill()
            assert len(frames_of(min(plan.folder.glob(f"{camera.name}_*")))) > 2
        assert "is full" in wait_for(lambda: starved.health.recording_problem)
        frames = starved.health.frames
        assert next_picture(starved, lambda picture: picture.number > frames).connection == 1
    assert not list(full.folder.iterdir())


def test_what_cannot_be_recorded_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EdgetrackError, match="cannot record in"):
        Camera("0", recording=Recording(tmp_path / "file"))
    with pytest.raises(EdgetrackError, match="no compressed video"):
        Camera("csi://0", recording=Recording(tmp_path))
    for bad in ({"seconds": float("nan")}, {"seconds": 0}, {"limit": 10}):
        with pytest.raises(EdgetrackError):
            Recording(tmp_path, **bad)
