"""How large a graph's tensors grow on real pictures: what INT8 ranges and the FP16 overflow check rest on."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import helper

from edgetrack.convert.graph import keep_only
from edgetrack.runtime.engine import Outputs, by_name
from edgetrack.runtime.openvino_engine import OpenVino


def measure_peaks(model: onnx.ModelProto, tensors: list[str], images: Iterable[np.ndarray | Outputs]) -> np.ndarray:
    """Pictures by tensors: the largest magnitude in each, in true FP32."""
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    del probed.graph.output[:]
    for index, tensor in enumerate(tensors):
        probed.graph.node.append(helper.make_node("Abs", [tensor], [f"size {index}"]))
        probed.graph.node.append(helper.make_node("ReduceMax", [f"size {index}"], [f"peak {index}"], keepdims=0))
        probed.graph.output.append(helper.make_tensor_value_info(f"peak {index}", onnx.TensorProto.FLOAT, []))
    keep_only(probed, [output.name for output in probed.graph.output])
    compiled = OpenVino().compile(probed, "fp32")
    return np.array([compiled(by_name(image)).to_tuple() for image in images])
