import subprocess
import sys

import pytest

from edgetrack import EdgetrackError
from edgetrack.pipeline.engines import EngineOrder, find
from tests.support import scenes


def load(model, precision=None, size=None):
    EngineOrder.settle(find(str(model)), precision, size).load().close()


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: data[:30], lambda data: b""])
def test_a_damaged_engine_is_rebuilt_if_cached_and_explained_if_named(finder, empty_cache, tmp_path, caplog, damage):
    load(finder)
    (cached,) = empty_cache.glob("*.engine")
    broken = damage(cached.read_bytes())
    cached.write_bytes(broken)
    load(finder)
    assert "Building it again" in caplog.text
    assert len(cached.read_bytes()) > len(broken)
    (tmp_path / "yard.engine").write_bytes(broken)
    with pytest.raises(EdgetrackError, match=r"(?s)damaged.*edgetrack build"):
        load(tmp_path / "yard.engine")


def test_a_changed_model_gets_a_new_engine(tmp_path, empty_cache):
    for name in ("old", "old", "new"):
        load(scenes.write_finder(tmp_path / "model.onnx", name=name))
    assert len(list(empty_cache.glob("*.engine"))) == 2


def test_an_engine_that_misses_the_reference_objects_is_refused(tmp_path, empty_cache):
    with pytest.raises(EdgetrackError, match="finds 0 of 1 objects"):
        load(scenes.write_finder(tmp_path / "model.onnx", reference=[[10, 10, 50, 90, 1]]))
    assert not list(empty_cache.glob("*.engine"))


@pytest.mark.parametrize(
    ("card", "asked", "cause"),
    [
        ({}, {"precision": "int8"}, "edgetrack calibrate"),
        ({"precision": "fp16"}, {"precision": "fp32"}, "is fp16 already"),
        ({"fixed_size": True}, {"size": (640, 480)}, "takes only 320x256"),
        ({"layout": "yolo"}, {}, "knows only detr"),
        ({"classes": ["red"]}, {}, "do not fit its card"),
        ({}, {"size": (1280, 720)}, "nearest size is 1280x704"),
    ],
)
def test_what_a_model_cannot_be_is_refused(tmp_path, card, asked, cause):
    with pytest.raises(EdgetrackError, match=cause):
        load(scenes.write_finder(tmp_path / "model.onnx", **card), **asked)


def test_openvino_is_imported_without_its_telemetry():
    probe = "import sys, edgetrack.runtime.openvino_engine; print([m for m in sys.modules if 'telemetry.' in m])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"
