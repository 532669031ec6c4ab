"""A rewrite of INT8 graphs for processors. Model files hold symmetric INT8, which is all that TensorRT takes."""

import numpy as np
import onnx
from onnx import numpy_helper

PASS_THROUGH = ("MaxPool", "QuantizeLinear", "DequantizeLinear")


def use_unsigned_activations(model: onnx.ModelProto) -> None:
    """Store what follows a ReLU as UINT8: one more bit, and the type that x86 multiplies fastest."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    never_negative: set[str] = set()
    for node in model.graph.node:
        if node.op_type == "Relu" or (node.op_type in PASS_THROUGH and node.input[0] in never_negative):
            never_negative.add(node.output[0])
            if node.op_type == "QuantizeLinear":
                scale, zero = constants[node.input[1]], constants[node.input[2]]
                if zero.data_type == onnx.TensorProto.INT8:
                    finer = numpy_helper.to_array(scale) * np.float32(127 / 255)
                    scale.CopyFrom(numpy_helper.from_array(np.asarray(finer), scale.name))
                    zero.CopyFrom(numpy_helper.from_array(np.zeros((), np.uint8), zero.name))
