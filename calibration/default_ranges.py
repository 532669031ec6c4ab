#!/usr/bin/env python3
"""Measure the INT8 ranges and the reference objects that ship in the card of detr.

usage: default_ranges.py SOURCE...    README.md in this folder names the footage.
"""

import sys
from dataclasses import replace
from pathlib import Path

from edgetrack.assets import SHIPPED
from edgetrack.convert.calibrate import measured
from edgetrack.convert.models import find_model
from edgetrack.runtime.openvino_engine import OpenVino
from edgetrack.runtime.reference import reference_input, sure_objects
from edgetrack.video.sources import open_source

FRAMES = 64

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    model = find_model("detr")
    graph = model.graph()
    card = measured(graph, model.card, [open_source(Path(name)) for name in sys.argv[1:]], FRAMES)
    outputs = OpenVino().compile(graph, "fp32")(reference_input(card.size)[0][None])
    SHIPPED["detr"].card.write_text(replace(card, reference=sure_objects(outputs, card)).to_json() + "\n")
