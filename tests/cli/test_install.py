"""As a user meets it: a wheel in a clean environment, outside the checkout, with no torch."""

import os
import subprocess
import sys
from pathlib import Path

import av
import pytest

from edgetrack.assets import DEMO_CLIP

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.once
def test_a_wheel_runs_the_demo_offline_from_fetched_weights(tmp_path):
    uv = pytest.importorskip("uv").find_uv_bin()
    environment = dict(os.environ)

    def call(*command, status=0):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    call(uv, "build", "--wheel", "--out-dir", ".", CHECKOUT)
    call(uv, "venv", "--python", sys.executable, "clean")
    call(uv, "pip", "install", "--python", "clean", *tmp_path.glob("*.whl"))
    edgetrack = tmp_path / "clean/bin/edgetrack"
    call(edgetrack, "fetch", "--out", "weights")
    assert '".[torch]"' in call(edgetrack, "export", "--out", "detr.onnx", status=1)

    environment |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "EDGETRACK_CACHE": str(tmp_path / "cache")}
    assert "edgetrack fetch" in call(edgetrack, "demo", status=1)
    assert "120 frames" in call(edgetrack, "demo", "--model", "weights")
    with av.open(str(tmp_path / "edgetrack-demo.mp4")) as movie:
        assert movie.streams.video[0].frames == 120
    call(edgetrack, "run", DEMO_CLIP, "--model", "weights", "--max-frames", "1", "--out", "first.csv")
    assert (tmp_path / "first.csv").read_text().count("person") >= 4
    assert DEMO_CLIP.stat().st_size <= 1_000_000
