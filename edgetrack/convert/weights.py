"""Trained weights on disk: safetensors, which runs no code. One that began from DETR holds only what changed."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from edgetrack.convert.detr_weights import warm_start_weights
from edgetrack.errors import EdgetrackError, check_format
from edgetrack.files import replacing
from edgetrack.runtime.card import METADATA_KEY

FORMAT = 1
OPTIMISER = "optimiser/"  # starts the names of the tensors that only training needs


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, np.ndarray]
    config: dict[str, Any]  # the fields of a NetworkConfig
    on_detr: bool = False  # the tensors that are missing are DETR's
    notes: dict[str, Any] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        header = {"format": FORMAT, "config": self.config, "on_detr": self.on_detr, "notes": self.notes}
        tensors = {name: np.asarray(tensor, order="C") for name, tensor in self.tensors.items()}
        with replacing(path) as draft:
            draft.write_bytes(save(tensors, {METADATA_KEY: json.dumps(header)}))

    @classmethod
    def read(cls, path: Path) -> "Weights":
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads(file.metadata()[METADATA_KEY])
                check_format(header.pop("format"), FORMAT, path)
                return cls({name: file.get_tensor(name) for name in file.keys()}, **header)  # noqa: SIM118
        except (SafetensorError, ValueError, TypeError, LookupError) as error:
            raise EdgetrackError(f"{path} is damaged, or is not from `edgetrack train`.\nCopy it again.") from error

    def completed(self, checkpoint: Callable[[], Path]) -> "Weights":
        """With every tensor of the network, in FP32."""
        own = {name: tensor.astype(np.float32) for name, tensor in self.tensors.items() if OPTIMISER not in name}
        return Weights(warm_start_weights(checkpoint()) | own if self.on_detr else own, self.config)
