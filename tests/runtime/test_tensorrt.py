"""The TensorRT path, against the strict stand-in."""

import signal
import sys
from contextlib import closing

import numpy as np
import onnx
import pytest

import edgetrack
from edgetrack import EdgetrackError
from edgetrack.pipeline.engines import EngineOrder, find
from tests.support import scenes
from tests.support.cuda_stand_in import Misuse


def order_for(model, precision=None):
    return EngineOrder.settle(find(str(model)), precision, None)


@pytest.mark.parametrize(
    ("faults", "used", "unused", "warning"),
    [
        ({}, {"upload", "download", "launch"}, set(), ""),
        ({"integrated": True}, {"launch"}, {"upload", "download"}, ""),
        ({"integrated": True, "mapping_fails": True}, {"upload", "download"}, set(), "mapped memory failed"),
        ({"capture_fails": True}, {"execute"}, {"launch"}, "no CUDA graph"),
    ],
)
def test_tracks_are_right_on_every_path(gpu, finder, clip, caplog, faults, used, unused, warning):
    vars(gpu).update(faults)
    frames = list(edgetrack.track(clip, model=finder, detect_every=1, max_frames=12))
    assert len(frames) == 12
    assert scenes.worst_error(frames) < 8
    assert used <= set(gpu.calls)
    assert not unused & set(gpu.calls)
    assert warning in caplog.text
    assert not gpu.memory
    assert not gpu.graphs


def test_runs_without_cuda_bindings(gpu, finder, clip, caplog, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.bindings", None)
    assert scenes.worst_error(edgetrack.track(clip, model=finder, max_frames=6)) < 8
    assert "cuda-bindings is not installed" in caplog.text


def test_two_frames_fly_at_once_in_buffers_allocated_once(gpu, finder):
    with closing(order_for(finder).load()) as engine:
        gpu.calls.clear()
        for channel in (0, 1):
            engine.submit(np.broadcast_to(np.eye(3, dtype=np.uint8)[channel] * 255, (256, 320, 3)))
        assert gpu.calls.count("upload") == 2
        assert "synchronize" not in gpu.calls
        first, second = engine.collect(), engine.collect()
        assert "allocate" not in gpu.calls
    assert first["logits"][0].argmax(1).tolist() == [0, 3, 3]
    assert second["logits"][0].argmax(1).tolist() == [3, 1, 3]


def test_the_stand_in_is_strict(gpu, finder):
    with closing(order_for(finder).load()) as engine:
        slot = engine.idle[-1]
        with pytest.raises(Misuse, match="context"):
            slot.enqueue(engine.work)
        slot.outputs["logits"].host[:] = np.nan
        engine.submit(np.zeros((256, 320, 3), np.uint8))
        assert np.isnan(slot.outputs["logits"].host).all()
        assert np.isfinite(engine.collect()["logits"]).all()


def test_the_default_is_fp16_written_into_the_graph(gpu, finder):
    order = order_for(finder)
    order.load().close()
    assert "fp16" in str(order)
    assert "TensorRT 10.3.0 on Orin" in str(order)
    assert onnx.TensorProto.FLOAT16 in {tensor.data_type for tensor in gpu.built[0].graph.initializer}


def test_engines_and_timings_are_cached_for_each_version_and_gpu(gpu, finder, empty_cache):
    for change, builds in (({}, 1), ({}, 1), ({"version": "10.16.0"}, 2), ({"name": "Thor"}, 3)):
        vars(gpu).update(change)
        gpu.plug_in()
        order_for(finder).load().close()
        assert len(gpu.built) == builds
    order_for(finder, "fp32").load().close()
    assert next(empty_cache.glob("*Thor*timings")).read_bytes() == b"timed;timed;"


def test_ctrl_c_ends_a_build_as_ctrl_c(gpu, finder, empty_cache):
    gpu.during_build = lambda: signal.raise_signal(signal.SIGINT)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        order_for(finder).load()
    signal.signal(signal.SIGINT, before)
    assert len(gpu.built) == 1  # the signal waited until TensorRT had returned
    assert not list(empty_cache.glob("*.engine"))


def test_a_damaged_timing_cache_is_replaced(gpu, finder, empty_cache):
    order_for(finder).load().close()
    timings = next(empty_cache.glob("*timings"))
    timings.write_bytes(b"junk")
    order_for(finder, "fp32").load().close()
    assert timings.read_bytes() == b"timed;"


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": "10.16.0"}, "built by TensorRT 10.3.0, and this is TensorRT 10.16.0"), ({"name": "T4"}, "for Orin")],
)
def test_a_named_engine_from_elsewhere_gives_cause_and_command(gpu, finder, tmp_path, change, cause):
    order = order_for(finder)
    order.build(order.model, tmp_path / "yard.engine").close()
    vars(gpu).update(change)
    gpu.plug_in()
    with pytest.raises(EdgetrackError, match=rf"(?s){cause}.*edgetrack build .*finder.onnx --precision fp16"):
        order_for(tmp_path / "yard.engine").load()


@pytest.mark.parametrize(("fault", "cause"), [("overflows", "NaN"), ("build_fails", "could not build")])
def test_a_bad_build_is_refused_and_not_kept(gpu, finder, empty_cache, fault, cause):
    setattr(gpu, fault, True)
    with pytest.raises(EdgetrackError, match=cause):
        order_for(finder).load()
    assert not list(empty_cache.glob("*.engine"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"init_error": UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid start byte")}, "invalid start byte"),
        ({"version": "8.6.2"}, "older than 10.3"),
    ],
)
def test_an_unusable_gpu_is_reported_with_its_cause(gpu, finder, caplog, monkeypatch, change, cause):
    vars(gpu).update(change)
    gpu.plug_in()
    assert order_for(finder).backend.name == "OpenVINO"
    assert cause in caplog.text
    monkeypatch.setenv("EDGETRACK_ENGINE", "tensorrt")
    with pytest.raises(EdgetrackError, match=cause):
        order_for(finder)
