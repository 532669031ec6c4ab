#!/usr/bin/env python3
"""Put a finished training run into the package, as the model `transtrack`.

usage: ship_transtrack.py DIR
"""

import sys
from dataclasses import replace

import numpy as np

from edgetrack.assets import SHIPPED
from edgetrack.convert.export import network_of
from edgetrack.convert.models import CHECKPOINT, find_model
from edgetrack.convert.trace import trace
from edgetrack.convert.weights import Weights
from edgetrack.model import ADDITIONS

COMMAND = (
    "edgetrack train coco-json coco-yolo MOT17-fit --out trained --steps {steps} --clips {clips}; "
    "calibration/ship_transtrack.py trained"
)
LICENCE = "DETR's weights: Apache-2.0. The additions: CC BY-NC-SA 3.0, as MOT17 is"
NOTICE = "transtrack was trained on MOT17, which is for non-commercial use only (CC BY-NC-SA 3.0). detr was not."


def refine_people_alone(tensors: dict[str, np.ndarray], person: int) -> None:
    """The stills hold a handful of boxes of each other class, which teach its corrections nothing but noise."""
    for part in ("weight", "bias"):
        logits, changes = tensors[f"refiner.logits.{part}"], tensors[f"refiner.changes.{part}"]
        against_nothing = logits[person] - logits[-1]
        logits[:] = 0
        logits[person] = against_nothing
        changes[np.arange(len(changes)) // 4 != person] = 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    model, files = find_model(sys.argv[1]), SHIPPED["transtrack"]
    if model.card.classes != find_model("detr").card.classes:
        sys.exit("The run must have COCO's 80 classes, in their order: name a COCO set first.")
    weights, settings = model.weights(), Weights.read(f"{sys.argv[1]}/{CHECKPOINT}").notes["settings"]
    refine_people_alone(weights.tensors, model.card.classes.index("person"))
    added = {name: tensor.astype(np.float16) for name, tensor in weights.tensors.items() if name.startswith(ADDITIONS)}
    Weights(added, weights.config, on_detr=True).write(files.additions)
    files.graph.write_bytes(trace(network_of(weights)).SerializeToString())
    provenance = model.card.provenance | {"command": COMMAND.format(**settings), "licence": LICENCE}
    files.card.write_text(replace(model.card, name="transtrack", notice=NOTICE, provenance=provenance).to_json() + "\n")
