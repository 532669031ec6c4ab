#!/usr/bin/env python3
"""Turn an unlabelled video into a sequence for `edgetrack train`. It is model-labelled, with the tracks of detr."""

import argparse
import shutil
from pathlib import Path

import numpy as np

import edgetrack
from edgetrack.evaluation.suite import TRUTH
from edgetrack.training.data.mot import NAMES

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--classes", required=True, help="what to track, such as car,truck; all get the first's name")
    args = parser.parse_args()
    (args.out / TRUTH).parent.mkdir(parents=True)
    rows = [
        [frame.number, identity, *box[:2], *(box[2:] - box[:2]), 1, 1, 1]
        for frame in edgetrack.track(args.video, model="detr", classes=args.classes, fill_gaps=True, images=False)
        for identity, box in zip(frame.tracks.ids, frame.tracks.boxes, strict=True)
    ]
    np.savetxt(args.out / TRUTH, rows, "%.7g", ",")
    (args.out / NAMES).write_text(args.classes.split(",")[0])
    shutil.copy(args.video, args.out)
