"""Small edits to ONNX graphs, shared by the converters."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import numpy_helper


def constants(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    return {tensor.name: tensor for tensor in model.graph.initializer}


def add_constant(model: onnx.ModelProto, name: str, value: np.ndarray | np.generic) -> str:
    model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return name


def set_nodes(model: onnx.ModelProto, nodes: Iterable[onnx.NodeProto]) -> None:
    """Replace the graph's nodes, and drop the constants that none of them reads."""
    graph, nodes = model.graph, list(nodes)
    del graph.node[:]
    graph.node.extend(nodes)
    read = {name for node in nodes for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in read:
            del graph.initializer[index]


def fill_weights(model: onnx.ModelProto, weights: dict[str, np.ndarray]) -> None:
    """Turn a traced graph's weight inputs into constants. `weights` is emptied on the way, to save memory."""
    waiting = {given.name for given in model.graph.input[1:]}
    del model.graph.input[1:]
    nodes = []
    for node in model.graph.node:
        if node.op_type == "Transpose" and node.input[0] in waiting:  # a linear layer's weight
            add_constant(model, node.output[0], weights[node.input[0]].T)
        else:
            nodes.append(node)
    for name in sorted(waiting.intersection(name for node in nodes for name in node.input)):
        add_constant(model, name, weights.pop(name))
    weights.clear()
    set_nodes(model, nodes)


def fix_size(model: onnx.ModelProto, size: tuple[int, int]) -> None:
    _, height, width, _ = model.graph.input[0].type.tensor_type.shape.dim
    width.dim_value, height.dim_value = size
