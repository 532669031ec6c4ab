from contextlib import closing

import numpy as np
import onnx
import pytest

from edgetrack import EdgetrackError
from edgetrack.assets import REFERENCE_FRAME
from edgetrack.convert import hub
from edgetrack.convert.model_file import read_model
from edgetrack.convert.models import find_model
from edgetrack.convert.quantize import int8_inputs, robust_layers
from edgetrack.pipeline.engines import EngineOrder
from edgetrack.runtime.engine import infer
from edgetrack.runtime.postprocess import decode
from edgetrack.runtime.reference import reference_input
from edgetrack.tracking.boxes import iou

SIZE = (320, 160)


def people(model, precision):
    order = EngineOrder.settle(find_model(str(model)), precision, SIZE)
    image, letterbox = reference_input(SIZE)
    with closing(order.load()) as engine:
        return decode(infer(engine, image), order.card, letterbox, [0]).boxes[:3]


def test_shipped_ranges_cover_the_graph_and_keep_the_boxes():
    model = find_model("detr")
    graph = model.graph()
    assert model.card.int8_layers == robust_layers(graph)
    assert set(model.card.int8_ranges) == {tensor for _, tensor in int8_inputs(graph, model.card.int8_layers)}
    assert iou(people("detr", "fp32"), people("detr", "int8")).max(1).min() > 0.85


@pytest.mark.once
def test_calibration_writes_what_tensorrt_takes_and_keeps_the_boxes(edgetrack_command, clip, tmp_path):
    said = edgetrack_command("calibrate", "detr", clip, REFERENCE_FRAME, "--frames", "3", "--out", "own.onnx")
    model, card = read_model(tmp_path / "own.onnx")
    onnx.checker.check_model(model)
    zeros = [onnx.numpy_helper.to_array(each) for each in model.graph.initializer if each.name.endswith("/zero")]
    assert "3 pictures" in said
    assert card.precision == "int8"
    assert card.int8_ranges != find_model("detr").card.int8_ranges
    assert len(zeros) > 100
    assert all(zero.dtype == np.int8 and not zero.any() for zero in zeros)
    assert iou(people("detr", "fp32"), people(tmp_path / "own.onnx", None)).max(1).min() > 0.8


def test_damaged_weights_are_refused(tmp_path):
    (tmp_path / hub.FETCHED_NAME).write_bytes(b"half a download")
    with pytest.raises(EdgetrackError, match="edgetrack fetch"):
        find_model(str(tmp_path)).graph()
