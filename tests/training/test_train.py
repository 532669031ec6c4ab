import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch

import edgetrack
from edgetrack import EdgetrackError
from edgetrack.convert.models import CHECKPOINT, find_model
from edgetrack.convert.weights import Weights
from edgetrack.evaluation import read_results, read_truth, score_sequence
from edgetrack.training import run, trainer
from edgetrack.training.recipe import Recipe, parse_loss_weights
from edgetrack.training.start import start_from
from edgetrack.training.trainer import Trainer
from tests.support import labelled

SHORT = {"steps": 10, "batch": 2, "size": (160, 128)}
SHORT_FLAGS = ["--steps", "10", "--batch", "2", "--size", "160x128"]


@pytest.fixture
def no_export(monkeypatch):
    monkeypatch.setattr(run, "write_trained", lambda *_: None)
    monkeypatch.setattr(run, "VALIDATION_CLIPS", 1)


def hota(sequence, frames):
    rows = np.concatenate([np.column_stack([[f.number] * len(f.tracks), f.tracks.ids, f.tracks.boxes]) for f in frames])
    rows[:, 4:] -= rows[:, 2:4]
    return score_sequence(read_truth(sequence / "gt/gt.txt"), rows).hota


def test_a_tiny_network_learns_to_track_and_runs_everywhere(edgetrack_command, close_up, tiny, tmp_path, request):
    flags = ["--base", tiny, "--size", "160x128", "--steps", 300, "--batch", 2, "--rate", 0.002]
    printed = edgetrack_command("train", close_up, "--out", "crates", *flags)
    assert "Step 300" in printed
    left = {file.name for file in (tmp_path / "crates").glob("[!.]*")}
    assert left == {"checkpoint.safetensors", "model.onnx", "history.csv", "curves.png"}
    edgetrack_command("export", "crates", "--out", "half.onnx", "--precision", "fp16")
    video = close_up / "video.mp4"
    edgetrack_command("run", video, "--model", "crates", "--classes", "crate", "--out", "tracks.txt")
    assert score_sequence(read_truth(close_up / "gt/gt.txt"), read_results(tmp_path / "tracks.txt")).hota > 55

    choices = [("crates", "fp32"), ("crates", "int8"), ("half.onnx", "fp16")]
    for engine in ("OpenVINO", "the stand-in for TensorRT"):
        gpu = request.getfixturevalue("gpu") if engine != "OpenVINO" else None
        for model, precision in choices:
            assert hota(close_up, edgetrack.track(video, model=tmp_path / model, precision=precision)) > 55
    assert [built.graph.input[0].name for built in gpu.built] == ["image", "track_memories"] * 3
    assert not gpu.memory


def test_a_killed_run_resumes_to_the_same_result(close_up, tiny, tmp_path, no_export):
    killed, command = tmp_path / "killed", [sys.executable, "-m", "edgetrack", "train", close_up, "--base", tiny]
    with subprocess.Popen([*command, "--out", killed, *SHORT_FLAGS], stderr=subprocess.DEVNULL) as process:
        while not (killed / CHECKPOINT).exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    with pytest.raises(EdgetrackError, match="did not finish"):
        next(edgetrack.track(close_up / "video.mp4", model=killed))
    with pytest.raises(EdgetrackError, match="Add --resume"):
        run.train([close_up], killed, Recipe(**SHORT), base=str(tiny))
    with pytest.raises(EdgetrackError, match="seed 0, not 1"):
        run.train([close_up], killed, Recipe(**SHORT, seed=1), base=str(tiny), resuming=True)
    assert len(Weights.read(killed / CHECKPOINT).notes["history"]) < 10
    for out in (killed, tmp_path / "whole"):
        run.train([close_up], out, Recipe(**SHORT), base=str(tiny), resuming=True)
    resumed, whole = (Weights.read(out / CHECKPOINT).tensors for out in (killed, tmp_path / "whole"))
    np.testing.assert_equal(resumed, whole)


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(close_up, tiny, tmp_path, no_export, monkeypatch):
    def step(trainer, number, real=Trainer.step):
        terms = real(trainer, number)
        if number == 3:
            trainer.network.project.weight.data.fill_(np.inf)
        return terms

    monkeypatch.setattr(Trainer, "step", step)
    with pytest.raises(EdgetrackError, match=r"(?s)not finite after step 4.*keeps step 3"):
        run.train([close_up], tmp_path, Recipe(**SHORT), base=str(tiny))
    assert all(np.isfinite(tensor).all() for tensor in Weights.read(tmp_path / CHECKPOINT).tensors.values())
    with pytest.raises(EdgetrackError, match="not finite at step"):
        run.train([close_up], tmp_path / "fast", Recipe(**SHORT | {"steps": 100}, rate=1e9), base=str(tiny))


TEAM_MEMBER = """
import sys, torch
from pathlib import Path
from edgetrack.training import run, trainer
from edgetrack.training.start import start_from
from edgetrack.training.recipe import Recipe

def keep(self, watch, go=run.TrainingRun.go):
    go(self, watch)
    weights = torch.cat([weight.flatten() for weight in self.trainer.weights.values()])
    clips = [clip.key() for clip in self.trainer.clips_of(0)]
    print("member", weights.double().sum().item(), *clips, file=(self.out / f"{self.trainer.team.rank}.txt").open("w"))

run.TrainingRun.go, run.write_trained, run.VALIDATION_CLIPS = keep, lambda *_: None, 1
run.train([Path(sys.argv[1])], Path("team"), Recipe(steps=4, batch=2, size=(160, 128)), base=sys.argv[2])
"""


def test_two_processes_share_each_batch_and_stay_equal(close_up, tiny, tmp_path):
    (tmp_path / "member.py").write_text(TEAM_MEMBER)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([*torchrun, *loopback, "member.py", close_up, tiny], cwd=tmp_path, env=environment, check=True)
    first, second = ((tmp_path / f"team/{rank}.txt").read_text().split() for rank in (0, 1))
    assert first[1] == second[1]
    assert len(first) == len(second) == 3
    assert first[2] != second[2]
    assert Weights.read(tmp_path / "team" / CHECKPOINT).notes["history"][-1]["step"] == 4


def test_on_detr_only_the_additions_train_and_features_are_kept(tmp_path, pictures, no_export):
    stills, out = labelled.write_yolo(tmp_path / "stills", pictures[:4]), tmp_path / "out"
    run.train([stills], out, Recipe(steps=4, batch=1, clips=1, size=(128, 128)), cache=tmp_path / "cache")
    saved = Weights.read(out / CHECKPOINT)
    assert saved.on_detr
    assert not [name for name in saved.tensors if "backbone" in name or "encoder" in name]
    assert saved.tensors["multiscale.scales.0.widen.weight"].any()
    assert saved.tensors["class_head.bias"].shape == (3,)
    assert len(list((tmp_path / "cache/features").iterdir())) == 1


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_mixed_precision_keeps_the_weights_in_full(close_up, tiny, tmp_path, no_export, monkeypatch, device, frozen):
    narrowed = []

    def autocast(kind, dtype, enabled, real=torch.autocast):
        narrowed.append(kind)
        return real(kind, dtype)

    monkeypatch.setattr(torch, "autocast", autocast)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: device == "cuda")
    if frozen:  # and uncached, as on a GPU
        monkeypatch.setattr(trainer, "FeatureCache", lambda *_: None)
        monkeypatch.setattr(run, "start_from", lambda *given: replace(start_from(*given), pretrained=True))
        monkeypatch.setattr(run, "find_base", lambda _: find_model("detr"))
    run.train([close_up], tmp_path, Recipe(**SHORT | {"steps": 4}), base=str(tiny))
    assert set(narrowed) == {device}
    assert {tensor.dtype for tensor in Weights.read(tmp_path / CHECKPOINT).tensors.values()} == {np.dtype("float32")}


@pytest.mark.parametrize("text", ['{"width": 30}', '{"depth": 3}', '{"queries": -1}', "[]", "{"])
def test_a_bad_network_is_refused(close_up, tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(EdgetrackError, match="does not describe a network"):
        run.train([close_up], tmp_path / "out", Recipe(), base=str(tmp_path / "bad.json"))


@pytest.mark.parametrize("text", ["1,2", "1,2,nan", "0,1,1", "1,-2,2", "a,b,c", "1,2,inf"])
def test_bad_loss_weights(text):
    with pytest.raises(EdgetrackError, match="three numbers"):
        parse_loss_weights(text)
