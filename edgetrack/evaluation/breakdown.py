"""Where a tracker goes wrong: scores by crowd density and by occlusion, and each ID switch."""

from dataclasses import dataclass

import numpy as np

from edgetrack.evaluation.comparison import Comparison
from edgetrack.evaluation.labelled import VISIBILITY, Boxes
from edgetrack.evaluation.overlaps import intersections
from edgetrack.evaluation.scores import Scores

# Each level, and the least value that belongs to it.
DENSITY_LEVELS = {"0-4": 0, "5-9": 5, "10-19": 10, "20-39": 20, "40-79": 40, "80+": 80}  # scored objects in the frame
OCCLUSION_LEVELS = {"none": 0, "mild": 0.1, "moderate": 0.35, "heavy": 0.65}  # hidden share of the box


@dataclass(frozen=True)
class Switch:
    frame: int
    truth_id: int
    old_id: int
    new_id: int
    last_frame: int  # the last in which the object had `old_id`
    box: tuple[float, ...]  # the object's left, top, width, height
    hidden: float


@dataclass(frozen=True)
class Breakdown:
    """One sequence's part in the report."""

    name: str
    fps: float | None
    by_density: dict[str, Scores]
    by_occlusion: dict[str, Scores]
    has_visibility: bool
    switches: list[Switch]

    @classmethod
    def of(cls, comparison: Comparison, fps: float | None) -> "Breakdown":
        truth, results = comparison.pairs.truth, comparison.pairs.results
        labelled = _labelled_occlusion(comparison.truth_rows)
        hidden = (_covered_share(comparison.truth_rows) if labelled is None else labelled)[truth.rows]
        return cls(
            comparison.name,
            fps,
            _by_level(comparison, DENSITY_LEVELS, truth.span(truth.frames)[1], truth.span(results.frames)[1]),
            _by_level(comparison, OCCLUSION_LEVELS, hidden, _of_nearest_truth(comparison, hidden)),
            labelled is not None,
            _switches(comparison, hidden),
        )


def _by_level(
    comparison: Comparison, levels: dict[str, int] | dict[str, float], truth: np.ndarray, results: np.ndarray
) -> dict[str, Scores]:
    bounds = list(levels.values())[1:]
    truth, results = np.digitize(truth, bounds), np.digitize(results, bounds)
    return {name: comparison.scores_of(truth == level, results == level) for level, name in enumerate(levels)}


def _labelled_occlusion(truth: np.ndarray) -> np.ndarray | None:
    """None where visibility is absent, or is one filler value throughout, as in DanceTrack."""
    if truth.shape[1] <= VISIBILITY or not len(truth):
        return None
    visible = truth[:, VISIBILITY]
    return np.round(1 - visible, 9) if 0 <= visible.min() < visible.max() <= 1 else None


def _covered_share(truth: np.ndarray) -> np.ndarray:
    """The most of each box that one box in front covers. The box that ends lower in the picture is in front."""
    boxes = Boxes.from_rows(truth)
    behind, other, shared = intersections(boxes, boxes)
    in_front = boxes.corners[3, other] > boxes.corners[3, behind]
    covered = np.zeros(len(truth))
    np.maximum.at(covered, boxes.rows[behind[in_front]], shared[in_front] / boxes.areas()[behind[in_front]])
    return covered


def _of_nearest_truth(comparison: Comparison, values: np.ndarray) -> np.ndarray:
    """For each result, the value of the truth box that it matches or else overlaps most; 0 if it touches none."""
    pairs, matches = comparison.pairs, comparison.clear
    best = np.zeros(len(pairs.results))
    np.maximum.at(best, pairs.result_index, pairs.iou)
    nearest = pairs.where(pairs.iou == best[pairs.result_index])
    found = np.zeros(len(pairs.results))
    found[nearest.result_index] = values[nearest.truth_index]
    found[matches.result_index] = values[matches.truth_index]
    return found


def _switches(comparison: Comparison, hidden: np.ndarray) -> list[Switch]:
    matches, truth = comparison.clear, comparison.clear.truth
    tracked = matches.results.ids[matches.result_index]
    return [
        Switch(
            frame=int(truth.frames[box]),
            truth_id=int(truth.ids[box]),
            old_id=int(tracked[before]),
            new_id=int(tracked[now]),
            last_frame=int(truth.frames[matches.truth_index[before]]),
            box=tuple(comparison.truth_rows[truth.rows[box], 2:6]),
            hidden=float(hidden[box]),
        )
        for now, before, box in zip(
            comparison.switches, comparison.before_switches, matches.truth_index[comparison.switches], strict=True
        )
    ]
