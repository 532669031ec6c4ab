from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from edgetrack import EdgetrackError
from edgetrack.assets import SHIPPED
from edgetrack.convert import export as exporter
from edgetrack.convert.model_file import read_model
from edgetrack.convert.models import find_model
from edgetrack.model import TransTrack
from edgetrack.runtime.card import ModelCard
from edgetrack.runtime.openvino_engine import OpenVino
from tests.support.networks import SMALL

CARD = ModelCard("small", ["a", "b", "c"], (256, 128))


@pytest.fixture
def network():
    torch.manual_seed(0)
    return TransTrack(replace(SMALL, additions=False)).eval()


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_graph_equals_pytorch_at_any_size(name):
    model = find_model(name)
    compiled, network = OpenVino().compile(model.graph(), "fp32"), exporter.network_of(model.weights())
    for size in ((320, 160), (128, 224)):
        inputs, expected = exporter.trial(network, replace(model.card, size=size))
        assert exporter.difference(expected, compiled(inputs)) < 5e-4
        np.testing.assert_allclose(compiled(inputs)["logits"], expected["logits"], atol=5e-3)


def test_the_command_writes_a_valid_fp16_file_with_its_card(edgetrack_command, tmp_path):
    edgetrack_command("export", "--out", "detr.onnx", "--precision", "FP16", "--size", "320x160")
    model, card = read_model(tmp_path / "detr.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert (card.precision, card.size, card.fixed_size, card.wide_tensors) == ("fp16", (320, 160), True, [])
    assert len(card.reference) >= 3
    assert (tmp_path / "detr.onnx").stat().st_size < 90e6
    assert b"site-packages" not in (tmp_path / "detr.onnx").read_bytes()


def test_overflow_is_found_and_kept_out_of_fp16(network, tmp_path):
    with torch.no_grad():
        network.encoder.layers[0].feedforward.up.weight *= 1e6
    exporter.export(network, replace(CARD, precision="fp16"), tmp_path / "wide.onnx")
    model, card = read_model(tmp_path / "wide.onnx")
    types = {
        value.name: value.type.tensor_type.elem_type
        for value in onnx.shape_inference.infer_shapes(model).graph.value_info
    }
    assert "encoder.layers.0.feedforward/Relu" in card.wide_tensors
    assert types["encoder.layers.0.feedforward/Relu"] == types["box_head.last/Add"] == onnx.TensorProto.FLOAT
    assert types["backbone.stem/Conv/fp16"] == onnx.TensorProto.FLOAT16


def test_a_graph_that_differs_from_pytorch_is_not_saved(network, tmp_path):
    def only_outside_the_tracer(module, inputs, logits):
        return logits if torch.compiler.is_exporting() else logits * 3

    network.class_head.register_forward_hook(only_outside_the_tracer)
    with pytest.raises(EdgetrackError, match="differs from PyTorch"):
        exporter.export(network, CARD, tmp_path / "wrong.onnx")
    assert not list(tmp_path.iterdir())
