"""PyTorch to a model file, checked against PyTorch on the reference frame."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch

from edgetrack.convert.detr_weights import warm_start_weights
from edgetrack.convert.graph import constants, fill_weights, fix_size
from edgetrack.convert.half import SAFE_PEAK, float_tensors, to_half
from edgetrack.convert.model_file import write_model
from edgetrack.convert.peaks import measure_peaks
from edgetrack.convert.trace import Deployed, trace
from edgetrack.errors import EdgetrackError
from edgetrack.model import NetworkConfig, TransTrack
from edgetrack.runtime.card import ModelCard
from edgetrack.runtime.engine import Outputs
from edgetrack.runtime.openvino_engine import OpenVino
from edgetrack.runtime.postprocess import class_chances
from edgetrack.runtime.reference import reference_input, sure_objects

TOLERANCE = {"fp32": 1e-3, "fp16": 3e-2}  # in chances, and in shares of the picture


def warm_started(checkpoint: Path, additions: bool = False) -> TransTrack:
    network = TransTrack(NetworkConfig(additions=additions))
    weights = {name: torch.from_numpy(tensor) for name, tensor in warm_start_weights(checkpoint).items()}
    network.load_state_dict(weights, strict=not additions)
    return network.eval()


def export(network: TransTrack, card: ModelCard, out: Path) -> float:
    """Write `network` at the card's precision and size. Returns the largest difference from PyTorch."""
    image, _ = reference_input(card.size)
    with torch.inference_mode():
        logits, boxes = Deployed(network).eval()(torch.from_numpy(image)[None])
    expected = {"logits": logits.numpy(), "boxes": boxes.numpy()}
    model = trace(network)
    fill_weights(model, {name: tensor.numpy() for name, tensor in network.state_dict().items()})
    if card.fixed_size:
        fix_size(model, card.size)
    card = replace(card, reference=sure_objects(expected, card), wide_tensors=too_wide_for_half(model, image))
    if card.precision == "fp16":
        to_half(model, card.wide_tensors)
    gap = difference(expected, OpenVino().compile(model, "fp32")(image[None]))
    if not gap <= TOLERANCE[card.precision]:
        raise EdgetrackError(
            f"the {card.precision} graph differs from PyTorch by {gap:.2g}, so it was not saved.\n"
            "Try --precision fp32, or another release of torch."
        )
    write_model(out, model, card)
    return gap


def too_wide_for_half(model: onnx.ModelProto, image: np.ndarray) -> list[str]:
    """Processors compute FP16 graphs in wider types and so hide overflow: it has to be measured."""
    floats, stored = float_tensors(model), constants(model)
    peaks = {name: np.abs(onnx.numpy_helper.to_array(stored[name])).max() for name in floats & set(stored)}
    computed = sorted(floats - set(stored))
    peaks.update(zip(computed, measure_peaks(model, computed, [image])[0], strict=True))
    return sorted(name for name, peak in peaks.items() if not peak <= SAFE_PEAK)


def difference(expected: Outputs, found: Outputs) -> float:
    """Boxes count by how sure PyTorch is of them: a query that sees nothing may put its box anywhere."""
    chances = class_chances(expected["logits"][0])
    moved = np.abs(expected["boxes"][0] - found["boxes"][0]) * chances.sum(1, keepdims=True)
    return float(np.max([np.abs(chances - class_chances(found["logits"][0])).max(), moved.max()]))
