"""Write INT8 into a graph as quantise and dequantise pairs: symmetric, with a scale for each weight channel."""

import re

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgetrack.convert.graph import add_constant, constants, set_nodes

# The stem and the attention layers are the sensitive ones, and stay in floating point.
ROBUST_LAYERS = re.compile(
    r"backbone\.stages\.|project/|detail\.|multiscale\..*narrow_cells/|(en|de)coder\.layers\.\d+\.feedforward\."
)
LEVELS = 127


def robust_layers(model: onnx.ModelProto) -> list[str]:
    return [
        node.name for node in model.graph.node if node.op_type in ("Conv", "MatMul") and ROBUST_LAYERS.match(node.name)
    ]


def int8_inputs(model: onnx.ModelProto, layers: list[str]) -> set[tuple[str, str]]:
    """Each node and input tensor between which a pair stands."""
    chosen = set(layers)
    convolutions = {node.output[0] for node in model.graph.node if node.name in chosen and node.op_type == "Conv"}
    edges = set()
    for node in model.graph.node:
        if node.name in chosen:
            edges.add((node.name, node.input[0]))
        elif node.op_type == "Add" and node.input[0] in convolutions:
            edges.add((node.name, node.input[1]))  # with an INT8 shortcut, engines fuse the sum into the convolution
    pooled = {tensor for _, tensor in edges}
    pools = (node for node in model.graph.node if node.op_type == "MaxPool" and node.output[0] in pooled)
    return edges | {(pool.name, pool.input[0]) for pool in pools}


def quantize(model: onnx.ModelProto, layers: list[str], ranges: dict[str, float]) -> None:
    edges, weights, chosen = int8_inputs(model, layers), constants(model), set(layers)
    nodes: list[onnx.NodeProto] = []
    paired: set[str] = set()
    for node in model.graph.node:
        for index, tensor in enumerate(node.input):
            if (node.name, tensor) in edges:
                if tensor not in paired:
                    nodes += activation_pair(model, tensor, ranges[tensor])
                    paired.add(tensor)
                node.input[index] = f"{tensor}/Dequantize"
        if node.name in chosen:
            nodes.append(stored_weight(model, weights[node.input[1]], axis=0 if node.op_type == "Conv" else 1))
            node.input[1] = nodes[-1].output[0]
        nodes.append(node)
    set_nodes(model, nodes)


def scale_and_zero(model: onnx.ModelProto, name: str, scale: np.ndarray) -> list[str]:
    zero = np.zeros(scale.shape, np.int8)
    return [add_constant(model, f"{name}/scale", scale), add_constant(model, f"{name}/zero", zero)]


def step_for(peak: np.ndarray | float) -> np.ndarray:
    """Rounded up to an FP16 value, so that it is never zero, and the graph means the same in FP16."""
    return np.asarray(np.nextafter(np.asarray(peak / LEVELS, np.float16), np.float16(np.inf)), np.float32)


def activation_pair(model: onnx.ModelProto, tensor: str, peak: float) -> list[onnx.NodeProto]:
    grid = scale_and_zero(model, tensor, step_for(peak))
    narrow, wide = f"{tensor}/Quantize", f"{tensor}/Dequantize"
    return [
        helper.make_node("QuantizeLinear", [tensor, *grid], [narrow], narrow),
        helper.make_node("DequantizeLinear", [narrow, *grid], [wide], wide),
    ]


def stored_weight(model: onnx.ModelProto, tensor: onnx.TensorProto, axis: int) -> onnx.NodeProto:
    weight = numpy_helper.to_array(tensor)
    others = tuple(index for index in range(weight.ndim) if index != axis)
    step = step_for(np.abs(weight).max(others, keepdims=True))
    levels = add_constant(model, f"{tensor.name}/int8", np.rint(weight / step).astype(np.int8))
    name = f"{tensor.name}/Dequantize"
    grid = scale_and_zero(model, tensor.name, step.ravel())
    return helper.make_node("DequantizeLinear", [levels, *grid], [name], name, axis=axis)
