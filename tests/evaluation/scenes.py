"""Made-up sequences, and MOTChallenge folders to hold them."""

from pathlib import Path

import numpy as np


def walk(identity: int, frames: range, left: float = 0, top: float = 0) -> list[list[float]]:
    return [[frame, identity, left + frame, top, 40, 100] for frame in frames]


def write_rows(path: Path, rows: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.array(rows, float), fmt="%.17g", delimiter=",")
    return path


def write_sequence(root: Path, name: str, truth: object, results: object, length: int) -> None:
    """Fill `root`/suite and `root`/results."""
    write_rows(root / "suite" / name / "gt/gt.txt", truth)
    write_rows(root / "results" / f"{name}.txt", results)
    (root / "suite" / name / "seqinfo.ini").write_text(f"[Sequence]\nframeRate=10\nseqLength={length}\n")


def crowd(rng: np.random.Generator, length: int, grid: float) -> tuple[np.ndarray, np.ndarray]:
    """Truth and results with every fault: misses, twins, swaps, strays, flat boxes, distractors and empty frames.

    A coarse `grid` makes for exact ties, and for overlaps that lie exactly on a threshold.
    """
    objects = rng.integers(1, 14)
    boxes = np.hstack([rng.uniform(-20, 90, (objects, 2)), rng.uniform(20, 60, (objects, 2))])
    classes = np.where(rng.random(objects) < 0.7, 1, rng.integers(2, 14, objects))
    flags = rng.random(objects) < 0.9
    classes[0], flags[0] = 1, True
    tracks = np.arange(objects)
    truth, results = [[length, 99, 0, 0, 30, 30, 1, 1, 1]], []
    for frame in range(1, length + 1):
        boxes[:, :2] += rng.normal(0, 3, (objects, 2))
        if rng.random() < 0.2:
            tracks = rng.permutation(objects + 3)[:objects]
        labelled, tracked = rng.random(2) > 0.1
        for index, box in enumerate(boxes):
            if labelled and rng.random() < 0.9:
                truth.append([frame, index, *box, flags[index], classes[index], rng.random()])
            seen = box + rng.normal(0, 4, 4)
            if tracked and rng.random() < 0.8:
                results.append([frame, tracks[index], *seen, 1, -1])
            if tracked and rng.random() < 0.15:
                stray = seen if rng.random() < 0.5 else rng.uniform(-10, 80, 4)
                results.append([frame, 50 + index, *stray, 1, -1])
    tables = np.array(truth, float), np.array(results, float).reshape(-1, 8)
    for table in tables:
        table[:, 2:6] = np.round(table[:, 2:6] / grid) * grid
        rng.shuffle(table)
    return tables
