import json
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import av
import numpy as np
import pytest

from tests.support import scenes


def test_the_same_input_gives_the_same_bytes_through_a_model_or_its_engine(edgetrack_command, finder, clip, tmp_path):
    said = edgetrack_command(
        "run", clip, "--model", finder, "--out", "a.txt", "--out", "a.csv", "--classes", "Red,green"
    )
    assert "OpenVINO" in said
    assert "50 frames" in said
    assert "1 red, 1 green" in said or "1 green, 1 red" in said
    edgetrack_command("build", finder, "--size", "320x256", "--out", "finder.engine")
    edgetrack_command(
        "run", clip, "--model", "finder.engine", "--out", "b.txt", "--classes", "red", "--classes", "green"
    )
    assert (tmp_path / "a.txt").read_bytes() == (tmp_path / "b.txt").read_bytes()
    assert np.loadtxt(tmp_path / "a.txt", delimiter=",")[:, 0].tolist() == np.arange(1, 51).repeat(2).tolist()
    assert "50 frames" in edgetrack_command("run", "--detections", "a.csv", "--out", "again.txt")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing [red].mp4"], "missing [red].mp4 does not exist"),
        (["clip.mp4", "--classes", "persn"], "Did you mean 'person'"),
        (["clip.mp4", "--model", "half.onnx"], "half.onnx is damaged"),
        (["clip.mp4", "--out", "nowhere/tracks.csv"], "cannot write"),
        (["clip.mp4", "--out", "link.mp4"], "is also an input"),
        (["clip.mp4", "--out", "tracks.xls"], ".csv"),
    ],
)
def test_bad_input_is_refused_before_any_slow_work(edgetrack_command, finder, clip, tmp_path, arguments, cause):
    (tmp_path / "clip.mp4").write_bytes(clip.read_bytes())
    (tmp_path / "link.mp4").symlink_to("clip.mp4")
    (tmp_path / "half.onnx").write_bytes(finder.read_bytes()[:900])
    said = edgetrack_command("run", *arguments, status=1)
    assert said.startswith("error: ")
    assert cause in said
    assert len(said.splitlines()) == 2
    assert (tmp_path / "clip.mp4").read_bytes() == clip.read_bytes()


def frames_in(folder):
    with av.open(str(folder / "out.mp4")) as movie:
        count = sum(1 for _ in movie.decode(video=0))
    assert [json.loads(line)["frame"] for line in (folder / "out.jsonl").read_text().splitlines()][-1] == count
    return count


def test_a_cut_off_video_leaves_valid_files(edgetrack_command, finder, clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:-4000])
    said = edgetrack_command("run", "cut.mp4", "--model", finder, "--out", "out.mp4", "--out", "out.jsonl", status=1)
    assert f"cut off after frame {frames_in(tmp_path)}." in said


@pytest.mark.parametrize(("out", "kept"), [("out.csv", 1), ("out.mp4", 0)])
def test_a_full_disk_never_leaves_a_torn_file_under_its_real_name(finder, clip, tmp_path, out, kept):
    command = [sys.executable, "-B", "-m", "edgetrack", "run", clip, "--model", finder]  # the limit would tear a .pyc
    subprocess.run([*command, "--max-frames", "1"], check=True, capture_output=True)  # caches the engine
    small_disk = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2000, 2000))
    done = subprocess.run([*command, "--out", out], cwd=tmp_path, preexec_fn=small_disk, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"error: cannot write {out}" in done.stderr
    assert [("partial" in path.name, path.read_bytes()[-1:]) for path in tmp_path.iterdir()] == [(True, b"\n")] * kept


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_valid_files(finder, pictures, tmp_path, stop):
    folder = scenes.write_frames(tmp_path / "frames", pictures[:1])
    for number in range(2, 10_000):
        (folder / f"{number}.png").symlink_to("1.png")
    command = [
        sys.executable,
        "-m",
        "edgetrack",
        "run",
        folder,
        "--model",
        finder,
        "--out",
        "out.mp4",
        "--out",
        "out.jsonl",
    ]
    as_in_a_terminal = partial(signal.signal, stop, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=as_in_a_terminal, stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None and not any(draft.stat().st_size for draft in tmp_path.glob("*.jsonl")):
            time.sleep(0.02)
        process.send_signal(stop)
        said = process.communicate()[1]
    assert process.returncode == 128 + stop
    assert "Traceback" not in said
    assert f"The {frames_in(tmp_path)} frames so far are in out.jsonl" in said


@pytest.mark.parametrize(
    "words", [["calibrate", "detr", "--out", "a.onnx"], ["run", "rtsp://127.0.0.1:1/b", "--record"]]
)
def test_a_camera_given_for_a_path_keeps_its_password(edgetrack_command, tmp_path, words):
    assert "hunter2" not in edgetrack_command(*words, "rtsp://admin:hunter2@127.0.0.1:1/a", status=1)
    assert not list(tmp_path.iterdir())
