#!/usr/bin/env python3
"""Fit detr's score map: from DETR's log-odds to the chance that a box is a real object.

usage: default_scores.py SUITE    a MOTChallenge folder whose sequences hold video.mp4 or img1/
"""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from edgetrack.assets import SHIPPED
from edgetrack.convert.models import Model, find_model
from edgetrack.convert.score_map import fit_score_map
from edgetrack.evaluation.labelled import MOT17_DISTRACTORS, PEDESTRIAN
from edgetrack.evaluation.suite import footage_of, sequence_folders
from edgetrack.pipeline.engines import EngineOrder
from edgetrack.runtime.engine import infer
from edgetrack.runtime.postprocess import decode
from edgetrack.runtime.preprocess import Letterbox
from edgetrack.tracking.boxes import iou
from edgetrack.video.sources import open_source

EVERY = 10
PEOPLE = (PEDESTRIAN, *MOT17_DISTRACTORS)  # MOTChallenge's classes that show a person


def judged(model: Model, sequence: Path) -> Iterator[tuple[float, bool]]:
    """Each detection's raw score, and whether it is the best box on a labelled person."""
    source = open_source(footage_of(sequence))
    truth = np.loadtxt(sequence / "gt/gt.txt", delimiter=",")
    truth[:, 4:6] += truth[:, 2:4]
    order = EngineOrder.settle(model, None, None, source.size)
    letterbox, raw = Letterbox(source.size, order.card.size), replace(order.card, score_map=[])
    with closing(order.load()) as engine:
        for number, picture in islice(enumerate(source.pictures(), 1), 0, None, EVERY):
            found = decode(infer(engine, letterbox.fit(picture.rgb(letterbox.content))), raw, letterbox, [0])
            overlaps = iou(found.boxes, truth[(truth[:, 0] == number) & np.isin(truth[:, 7], PEOPLE), 2:6])
            for score, row in zip(found.scores, overlaps, strict=True):
                yield score, (hit := row.max(initial=0) >= 0.5)
                if hit:
                    overlaps[:, row.argmax()] = 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    model = find_model("detr")
    sequences = sequence_folders(Path(sys.argv[1]))
    scores, hits = np.array([pair for sequence in sequences for pair in judged(model, sequence)]).T
    SHIPPED["detr"].card.write_text(replace(model.card, score_map=fit_score_map(scores, hits)).to_json() + "\n")
