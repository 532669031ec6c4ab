"""One ONNX file holds both of TransTrack's graphs, so that the weights they share are stored once."""

from collections.abc import Iterable

import onnx

from edgetrack.convert.graph import keep_only
from edgetrack.runtime.settings import Size
from edgetrack.runtime.track_queries import ANSWERS, SEEN

PREFIX = "tracks:"  # starts the names of the track decoder's own nodes and tensors


def attach(detector: onnx.ModelProto, track_decoder: onnx.ModelProto) -> None:
    """Both are as traced: their weights are inputs, named alike."""
    graph, added = detector.graph, track_decoder.graph
    shared = {value.name for value in (*added.input, *added.output)} - set(SEEN)

    def renamed(names: Iterable[str]) -> list[str]:
        return [name if name in shared or not name else PREFIX + name for name in names]

    # A cast is never narrowed to FP16, so the place to cut the two apart stays in one tensor.
    for name in SEEN:
        cast = onnx.helper.make_node("Cast", [name], [PREFIX + name], f"{PREFIX}{name}/Cast", to=onnx.TensorProto.FLOAT)
        graph.node.append(cast)
    for node in added.node:
        node.name, node.input[:], node.output[:] = PREFIX + node.name, renamed(node.input), renamed(node.output)
    for tensor in added.initializer:
        tensor.name = PREFIX + tensor.name
    known = {value.name for value in graph.input} | set(SEEN)
    graph.input.extend(value for value in added.input if value.name not in known)
    graph.node.extend(added.node)
    graph.initializer.extend(added.initializer)
    graph.output.extend(added.output)


def detach(model: onnx.ModelProto, size: Size) -> onnx.ModelProto | None:
    """Leave the detector alone in `model`, and return its track decoder if it has one, fixed to an input of `size`."""
    outputs = [value.name for value in model.graph.output]
    if not set(ANSWERS) <= set(outputs):
        return None
    track_decoder = onnx.ModelProto()
    track_decoder.CopyFrom(model)
    for seen in (value for value in model.graph.output if value.name in SEEN):
        track_decoder.graph.input.append(seen)
        *_, rows, columns = track_decoder.graph.input[-1].type.tensor_type.shape.dim
        columns.dim_value, rows.dim_value = (side // SEEN[seen.name] for side in size)
    keep_only(track_decoder, ANSWERS)
    keep_only(model, set(outputs) - set(ANSWERS))
    return track_decoder
