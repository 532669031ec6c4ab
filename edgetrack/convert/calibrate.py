"""INT8 from unlabelled footage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from edgetrack.convert.model_file import prepare_for, write_model
from edgetrack.convert.models import Model
from edgetrack.convert.peaks import measure_peaks
from edgetrack.convert.quantize import int8_inputs, quantize, robust_layers
from edgetrack.errors import EdgetrackError
from edgetrack.runtime.card import ModelCard
from edgetrack.runtime.openvino_engine import OpenVino
from edgetrack.runtime.plans import Plans
from edgetrack.runtime.preprocess import Letterbox
from edgetrack.runtime.reference import check_engine
from edgetrack.runtime.settings import size_for
from edgetrack.video.sampling import spread_pictures
from edgetrack.video.sources import Source

Watch = Callable[[Iterable[np.ndarray]], Iterable[np.ndarray]]


def measured(
    graph: onnx.ModelProto, card: ModelCard, sources: Sequence[Source], frames: int, watch: Watch = iter
) -> ModelCard:
    """`card` with INT8 ranges from about `frames` pictures, spread over the sources."""

    def images() -> Iterator[np.ndarray]:
        for picture in spread_pictures(sources, frames):
            letterbox = Letterbox(picture.size, card.size if card.fixed_size else size_for(picture.size, card.size))
            yield letterbox.fit(picture.rgb(letterbox.content))

    return with_ranges(graph, card, watch(images()))


def with_ranges(graph: onnx.ModelProto, card: ModelCard, images: Iterable[np.ndarray]) -> ModelCard:
    layers = robust_layers(graph)
    if not layers:
        raise EdgetrackError(f"{card.name} has no layer that is known to stand INT8.\nRun it in fp16.")
    tensors = sorted({tensor for _, tensor in int8_inputs(graph, layers)})
    peaks = measure_peaks(graph, tensors, images)
    # The mean of the pictures' peaks clips rare outliers, and kept boxes closer to FP32's than the largest did.
    ranges = {tensor: float(f"{peak:.5g}") for tensor, peak in zip(tensors, peaks.mean(0), strict=True)}
    provenance = card.provenance | {"int8_ranges": f"measured on {len(peaks)} pictures"}
    return replace(card, int8_layers=layers, int8_ranges=ranges, provenance=provenance)


def calibrate(model: Model, sources: Sequence[Source], frames: int, out: Path, watch: Watch = iter) -> ModelCard:
    if model.card.precision != "fp32":
        raise EdgetrackError(f"{model.name} is {model.card.precision} already.\nCalibrate the fp32 model.")
    graph = model.graph()
    card = replace(measured(graph, model.card, sources, frames, watch), precision="int8")
    quantize(graph, card.int8_layers, card.int8_ranges)
    trial, backend = onnx.ModelProto(), OpenVino()
    trial.CopyFrom(graph)
    track_decoder = prepare_for(backend, trial, card, card)
    with closing(Plans.build(backend, trial, track_decoder, "int8", out.parent).load(backend, "int8")) as engine:
        try:
            check_engine(engine, card)
        except EdgetrackError as error:
            cause = str(error).splitlines()[0]
            raise EdgetrackError(f"{cause}\nCalibrate on footage with more light and more in it.") from error
    write_model(out, graph, card)
    return card
