"""All that a run needs to go on: its weights, the optimiser's state, and how far it is."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from edgetrack.convert.weights import OPTIMISER, Weights
from edgetrack.errors import EdgetrackError
from edgetrack.training.trainer import Trainer

OWN_CLASSES = ("class_head.weight", "class_head.bias")  # frozen, but not DETR's: the rows follow the data's classes


def save_checkpoint(path: Path, trainer: Trainer, notes: dict[str, Any]) -> None:
    state = trainer.network.state_dict()
    tensors = {name: state[name] for name in (*trainer.weights, *OWN_CLASSES)}
    for name, weight in trainer.weights.items():
        tensors |= {f"{OPTIMISER}{name}/{part}": value for part, value in trainer.optimiser.state[weight].items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    Weights(arrays, asdict(trainer.network.config), trainer.frozen, notes).write(path)


def resume(path: Path, trainer: Trainer, settings: dict[str, Any]) -> dict[str, Any]:
    """Load the checkpoint into `trainer`, and return its notes. It must have been made with `settings`."""
    saved = Weights.read(path)
    for name, now in json.loads(json.dumps(settings)).items():
        if (before := saved.notes["settings"][name]) != now:
            what = "other data" if name == "data" else f"{name.replace('_', ' ')} {before}, not {now}"
            raise EdgetrackError(f"{path} was trained with {what}.\nRepeat its command, or choose a new --out.")
    tensors = {name: torch.from_numpy(array) for name, array in saved.tensors.items()}
    trainer.network.load_state_dict(tensors, strict=False)
    for key, value in tensors.items():
        if key.startswith(OPTIMISER):
            name, part = key.removeprefix(OPTIMISER).split("/")
            weight = trainer.weights[name]
            like = torch.empty_like(weight if value.ndim else weight.new_empty(()))  # the fused step needs its layout
            trainer.optimiser.state[weight][part] = like.copy_(value)
    return saved.notes
