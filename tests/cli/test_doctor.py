import json
import subprocess
from pathlib import Path

from edgetrack.doctor import checks
from edgetrack.runtime import hardware


def wrong():
    return {
        finding.subject: f"{finding.detail} {finding.cure}"
        for finding in checks.quick_checks()
        if finding.state == "wrong"
    }


def test_the_full_check_builds_runs_and_reports(edgetrack_command, finder, tmp_path):
    assert "OpenVINO" in edgetrack_command("doctor", "--full", "--model", finder)
    report = {row["subject"]: row for row in json.loads((tmp_path / "edgetrack-report.json").read_text())}
    assert [report[subject]["state"] for subject in ("build", "reference frame", "demo clip")] == ["ok"] * 3
    assert "120 frames" in report["demo clip"]["detail"]


def test_a_library_that_does_not_import_gets_its_cure(edgetrack_command, tmp_path):
    (tmp_path / "cv2.py").write_text("raise AttributeError('_ARRAY_API not found')")
    said = edgetrack_command("doctor", "--full", status=1, PYTHONPATH=str(tmp_path))
    assert "_ARRAY_API not found" in said
    assert "pip install --force-reinstall opencv-python-headless" in said


def test_pips_opencv_on_a_jetson_is_spotted(gpu, monkeypatch, tmp_path):
    (tmp_path / "release").write_text("# R36 (release), REVISION: 4.0\n")
    monkeypatch.setattr(hardware, "JETSON_RELEASE", tmp_path / "release")
    assert "pip uninstall -y opencv-python-headless" in wrong()["cv2"]


def test_an_unusable_gpu_is_wrong(gpu):
    assert not wrong()
    gpu.init_error = RuntimeError("cuInit failed: no CUDA-capable device is detected")
    assert "cuInit failed" in wrong()["GPU"]


def test_the_jetson_installer_refuses_other_machines(tmp_path):
    script = Path(__file__).parents[2] / "engines/install-jetson.sh"
    done = subprocess.run([script, tmp_path / "venv"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "not a Jetson" in done.stderr
    assert not (tmp_path / "venv").exists()
