#!/usr/bin/env python3
"""Average precision of models on labelled stills, through the engine: for people, and for all other classes."""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgetrack.evaluation.precision import average_precisions, judge_picture
from edgetrack.pipeline.engines import EngineOrder, cache_folder, find
from edgetrack.runtime.engine import infer
from edgetrack.runtime.postprocess import decode
from edgetrack.training.data.find import read_sources
from edgetrack.training.data.labels import IGNORED, Source, places_in
from edgetrack.video.folder import read_image

SIZE = (640, 640)


def precisions(model: str, sources: list[Source]) -> dict[str, float]:
    order, judged, seen = EngineOrder.settle(find(model), None, SIZE), [], set()
    card = replace(order.card, score_map=[])  # a map would change only which low scores are cut off
    with closing(order.load()) as engine:
        for source in sources:
            places = places_in(card.classes, source.classes)
            for picture, labels in zip(source.pictures, source.labels, strict=True):
                if picture.name in seen:
                    continue
                seen.add(picture.name)
                image = np.ascontiguousarray(read_image(picture)[..., ::-1])
                letterbox = order.letterbox(image.shape[1::-1])
                found = decode(infer(engine, letterbox.fit(image)), card, letterbox)
                boxes, real = labels.boxes * np.tile(letterbox.picture, 2), labels.classes != IGNORED
                seen_part = found.boxes.clip(0, np.tile(letterbox.picture, 2))  # stills are labelled to the edge only
                judged.append(
                    judge_picture(seen_part, *found[1:3], boxes[real], places[labels.classes[real]], boxes[~real])
                )
    return {card.classes[kind]: precision for kind, precision in average_precisions(judged).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="COCO or YOLO stills; their val parts are used")
    parser.add_argument("--models", nargs="+", default=["detr", "transtrack"])
    args = parser.parse_args()
    sources = [source for source in read_sources(args.data, cache_folder()) if source.for_validation]
    for model in args.models:
        by_class = precisions(model, sources)
        person, others = by_class.pop("person"), np.mean(list(by_class.values()))
        print(f"{model}: AP {person:.1f} on people, and {others:.1f} on {len(by_class)} other classes", flush=True)


if __name__ == "__main__":
    main()
