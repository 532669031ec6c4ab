#!/usr/bin/env python3
"""Fit the default model's score map: from DETR's log-odds to the chance that a box is a real object.

usage: default_scores.py SUITE    a MOTChallenge folder whose sequences hold video.mp4 or img1/
"""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from edgetrack.assets import DETR_CARD
from edgetrack.convert.models import Model, find_model
from edgetrack.evaluation.labelled import MOT17_DISTRACTORS, PEDESTRIAN
from edgetrack.pipeline.engines import EngineOrder
from edgetrack.runtime.engine import infer
from edgetrack.runtime.postprocess import decode, log_odds
from edgetrack.runtime.preprocess import Letterbox
from edgetrack.tracking.boxes import iou
from edgetrack.video.sources import open_source

EVERY = 10
PEOPLE = (PEDESTRIAN, *MOT17_DISTRACTORS)  # MOTChallenge's classes that show a person


def judged(model: Model, sequence: Path) -> Iterator[tuple[float, bool]]:
    """Each detection's raw score, and whether it is the best box on a labelled person."""
    source = open_source(next(path for name in ("video.mp4", "img1") if (path := sequence / name).exists()))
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
    sequences = [info.parent for info in sorted(Path(sys.argv[1]).glob("*/seqinfo.ini"))]
    scores, hits = np.array([pair for sequence in sequences for pair in judged(model, sequence)]).T
    odds, signs = log_odds(scores), 2 * hits - 1
    slope, middle = minimize(lambda p: np.logaddexp(0, -signs * p[0] * (odds - p[1])).mean(), [1, 0]).x
    points = [[x, round(float(expit(slope * (x - middle))), 4)] for x in range(-3, 11)]
    DETR_CARD.write_text(replace(model.card, score_map=points).to_json() + "\n")
    print(f"{len(scores)} boxes: slope {slope:.2f}, and a score of 0.5 at a raw {expit(middle):.3f}")
