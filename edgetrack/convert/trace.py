"""Trace the PyTorch network into an ONNX graph with a free picture size and no weights."""

import ast
import logging
import warnings

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from edgetrack.model import TransTrack

OPSET = 19  # from 20, TensorRT misreads GridSample's mode
IR_VERSION = 9  # the first with opset 19, and so the one most parsers take
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Deployed(nn.Module):
    """The detector as engines see it. It takes RGB bytes, so the host neither converts nor transposes."""

    mean: Tensor
    gain: Tensor

    def __init__(self, network: TransTrack) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("mean", 255 * torch.tensor(MEAN)[:, None, None], persistent=False)
        self.register_buffer("gain", 1 / (255 * torch.tensor(DEVIATION)[:, None, None]), persistent=False)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        found = self.network((image.float().permute(0, 3, 1, 2) - self.mean) * self.gain)
        return found.logits, found.boxes


def trace(network: TransTrack) -> onnx.ModelProto:
    """Each weight becomes a graph input, named as in the network's state; `fill_weights` puts them back."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns that torchvision is absent
    free = torch.export.Dim.DYNAMIC
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            Deployed(network).eval(),
            (torch.zeros(1, 96, 128, 3, dtype=torch.uint8),),
            input_names=["image"],
            output_names=["logits", "boxes"],
            dynamic_shapes=({1: free, 2: free},),
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    for name in network.state_dict():
        if f"network.{name}" in graph.initializers:
            weight = graph.initializers.pop(f"network.{name}")
            weight.name, weight.const_value = name, None
            graph.inputs.append(weight)
    onnxscript.optimizer.optimize(program.model)
    return tidy(program.model_proto)


def tidy(model: onnx.ModelProto) -> onnx.ModelProto:
    """Name each node and tensor after its module, and drop the tracer's notes, which hold local paths."""
    graph = model.graph
    renamed, seen = {}, dict[str, int]()
    ends = {output.name for output in graph.output}
    for node in graph.node:
        notes = {note.key: note.value for note in node.metadata_props}
        scopes = ast.literal_eval(notes.get("pkg.torch.onnx.name_scopes", "[]"))[:-1]
        module = scopes[-1].partition("network.")[2] if scopes else ""
        stem = f"{module}/{node.op_type}"
        seen[stem] = seen.get(stem, 0) + 1
        node.name = stem if seen[stem] == 1 else f"{stem}_{seen[stem]}"
        if node.output[0] not in ends:
            renamed[node.output[0]] = node.name
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.output[:] = [renamed.get(name, name) for name in node.output]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # type: ignore[attr-defined]
    graph.ClearField("value_info")
    _, height, width, _ = graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    model.ir_version, model.producer_name, model.producer_version = IR_VERSION, "edgetrack", ""
    return model
