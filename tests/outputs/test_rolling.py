import json
import threading
from dataclasses import replace

import av
import numpy as np

from edgetrack import Tracks
from edgetrack.frame import Frame
from edgetrack.outputs import rolling
from edgetrack.outputs.rolling import LiveRecorder
from edgetrack.outputs.summary import GONE_FRAMES, Summary
from tests.support.broker import wait


def frame(number, track=7):
    tracks = Tracks(np.array([track]), np.array([[10.0, 20, 40, 80]]), np.ones(1), np.zeros(1, int), np.zeros(1, int))
    return Frame(number, 500 + number / 10, tracks, ["car"], utc=1.8e9 + number, delay=number % 100 / 1000)


def test_a_restart_keeps_the_older_file_without_its_torn_line(tmp_path):
    (path := tmp_path / "t.jsonl").write_text('{"frame": 1}\n{"fra')
    with LiveRecorder([path], [], 60, 1e9):
        pass
    assert [path] == list(tmp_path.iterdir())  # no frame came
    with LiveRecorder([path], [], 60, 1e9) as recorder:
        recorder.write(frame(1))
    assert next(tmp_path.glob("t_000001_*Z.jsonl")).read_text() == '{"frame": 1}\n'
    assert json.loads(path.read_text())["time"] == 1.8e9 + 1


def test_parts_lose_no_frame_and_only_the_oldest_go(tmp_path, monkeypatch):
    monkeypatch.setattr(rolling, "SYNC_SECONDS", 1e-6)
    (tmp_path / "t_2026.csv").write_text("someone's own")
    with LiveRecorder([tmp_path / "t.csv"], [], 60, 4000) as recorder:
        for number in range(1, 201):
            recorder.write(frame(number))
    parts = [*sorted(tmp_path.glob("t_0*.csv")), tmp_path / "t.csv"]
    numbers = [int(line.split(",")[0]) for part in parts for line in part.read_text().splitlines()[1:]]
    assert numbers == list(range(numbers[0], 201))
    assert 3000 < sum(part.stat().st_size for part in parts) < 4100
    assert (tmp_path / "t_2026.csv").exists()


def test_writing_takes_up_again_once_it_can(tmp_path, monkeypatch):
    monkeypatch.setattr(rolling, "RETRY_SECONDS", 0)
    monkeypatch.setattr(rolling, "SYNC_SECONDS", 0.01)
    with LiveRecorder([path := tmp_path / "t.txt"], [], 60, 1e9) as recorder:
        path.mkdir()
        recorder.write(frame(1))
        assert "cannot write" in wait(recorder.problems)[0]
        path.rmdir()
        recorder.write(frame(2))
        wait(lambda: not recorder.problems())
    assert path.read_text().startswith("2,7,")


def test_a_slow_encoder_loses_frames_and_holds_nothing_up(tmp_path, pictures):
    free = threading.Event()
    with LiveRecorder([tmp_path / "t.mp4"], [], 60, 1e9) as recorder:
        for number in range(100):
            recorder.write(replace(frame(number), render=lambda: free.wait() and pictures[0].copy()))
        free.set()
    with av.open(str(tmp_path / "t.mp4")) as movie:
        times = [picture.time for picture in movie.decode(video=0)]
    assert times[:2] == [0, 0.1]
    assert len(times) <= rolling.WAITING_PICTURES + 1


def test_the_summary_counts_every_track_and_remembers_few():
    summary = Summary()
    for number in range(10 * GONE_FRAMES):
        summary.add(frame(number, track=number // 10))
    assert str(summary).endswith("Tracks: 1000 car.")
    assert len(summary.labels) < 150
    assert (summary.delay(0.5), summary.delay(0.95)) == (49, 94)
