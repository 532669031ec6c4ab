#!/usr/bin/env python3
"""Measure the INT8 ranges and the reference objects in the card of a model that ships.

usage: default_ranges.py detr|transtrack SOURCE...    README.md in this folder names the footage.
"""

import sys
from dataclasses import replace
from pathlib import Path

from edgetrack.assets import SHIPPED
from edgetrack.convert.calibrate import measured
from edgetrack.convert.models import find_model
from edgetrack.convert.track_graph import detach
from edgetrack.runtime.openvino_engine import OpenVino
from edgetrack.runtime.reference import reference_input, sure_objects
from edgetrack.video.sources import open_source

FRAMES = 64

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in SHIPPED:
        sys.exit(__doc__)
    model = find_model(sys.argv[1])
    graph = model.graph()
    card = measured(graph, model.card, [open_source(Path(name)) for name in sys.argv[2:]], FRAMES)
    detach(graph)
    outputs = OpenVino().compile(graph, "fp32")(reference_input(card.size)[0][None])
    SHIPPED[model.name].card.write_text(replace(card, reference=sure_objects(outputs, card)).to_json() + "\n")
