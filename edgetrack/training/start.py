"""The network that a run starts from."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from edgetrack.convert.models import find_base
from edgetrack.errors import EdgetrackError
from edgetrack.model import NetworkConfig, TransTrack
from edgetrack.training.data.labels import places_in, read_text

NEW_CLASS_ODDS = -4.0  # against "nothing", at first


@dataclass(frozen=True)
class Start:
    network: TransTrack
    known: Tensor  # which of its classes the base was trained on
    pretrained: bool


def start_from(base: str, classes: Sequence[str], multiscale: bool) -> Start:
    """`base` names DETR's weights, or a JSON file of the dimensions of a new network."""
    if base.lower().endswith(".json"):
        network = new_network(Path(base), len(classes), multiscale)
        return Start(network, torch.zeros(len(classes), dtype=torch.bool), pretrained=False)
    model = find_base(base)
    assert model.weights
    weights = {name: torch.from_numpy(tensor) for name, tensor in model.weights().tensors.items()}
    rows = torch.tensor([*places_in(model.card.classes, classes), -1])  # a new class starts from "nothing", the last
    known = rows[:-1] >= 0
    weights["class_head.weight"], weights["class_head.bias"] = (
        weights["class_head.weight"][rows],
        weights["class_head.bias"][rows],
    )
    weights["class_head.bias"][:-1][~known] += NEW_CLASS_ODDS
    network = TransTrack(NetworkConfig(classes=len(classes), multiscale=multiscale))
    network.load_state_dict(weights, strict=False)
    return Start(network, known, pretrained=True)


def new_network(path: Path, classes: int, multiscale: bool) -> TransTrack:
    try:
        config = NetworkConfig(**{"quick_learner": True} | json.loads(read_text(path)))
        return TransTrack(replace(config, classes=classes, multiscale=multiscale, additions=True))
    except (ValueError, TypeError, RecursionError) as error:
        raise EdgetrackError(
            f'{path} does not describe a network: {error}.\nGive an object such as {{"width": 128, "queries": 50}}.'
        ) from error
