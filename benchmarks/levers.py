#!/usr/bin/env python3
"""Speed and accuracy of each lever, changed one at a time from the defaults, on labelled video."""

import argparse
import time
from pathlib import Path

import numpy as np

from edgetrack.evaluation import evaluate, read_truth
from edgetrack.evaluation.suite import footage_of, sequence_folders
from edgetrack.pipeline.run import Options, Run
from edgetrack.runtime.settings import size_for
from edgetrack.video.sources import open_source

LEVERS = {
    "defaults": {},
    "fp32": {"precision": "fp32"},
    "fp16": {"precision": "fp16"},
    "640x352": {"size": (640, 352)},
    "960x544": {"size": (960, 544)},
    "every-1": {"detect_every": 1},
    "every-3": {"detect_every": 3},
    "every-10": {"detect_every": 10},
    "memory-0": {"memory": 0},
    "memory-1": {"memory": 1},
    "fill-gaps": {"fill_gaps": True},
}


def tracked(sequence: Path, lever: dict) -> tuple[np.ndarray, int, float]:
    """MOTChallenge rows, frames, and seconds without the engine's loading."""
    source = footage_of(sequence)
    if "size" in lever:  # as many pixels, in this sequence's shape
        lever = lever | {"size": size_for(open_source(source).size, lever["size"])}
    run = Run(source, Options(classes="person", images=False, **lever))
    run.load()
    started = time.perf_counter()
    rows = [np.column_stack([np.full(len(f.tracks), f.number), f.tracks.ids, f.tracks.boxes]) for f in run]
    spent, table = time.perf_counter() - started, np.concatenate(rows)
    table[:, 4:] -= table[:, 2:4]
    return table, len(rows), spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="MOTChallenge sequences, each with video.mp4 or img1/")
    parser.add_argument("--only", nargs="+", choices=LEVERS, default=list(LEVERS))
    parser.add_argument("--model", default="detr")
    args = parser.parse_args()
    sequences = sequence_folders(args.suite)
    for name in args.only:
        tables, frames, seconds = zip(
            *(tracked(sequence, LEVERS[name] | {"model": args.model}) for sequence in sequences), strict=True
        )
        pairs = {
            each.name: (read_truth(each / "gt/gt.txt"), rows) for each, rows in zip(sequences, tables, strict=True)
        }
        evaluation = evaluate(pairs)
        scores, each = evaluation.combined, ", ".join(f"{own.hota:.1f}" for own in evaluation.sequences.values())
        figures = (
            f"HOTA {scores.hota:.1f} ({each})  IDF1 {scores.idf1:.1f}  MOTA {scores.mota:.1f}  switches {scores.idsw}"
        )
        print(f"{name:10} {sum(frames) / sum(seconds):5.1f} FPS  {figures}", flush=True)


if __name__ == "__main__":
    main()
