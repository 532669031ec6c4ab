"""Scoring rows that are already in memory."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edgetrack.evaluation.comparison import Comparison
from edgetrack.evaluation.scores import Scores


@dataclass(frozen=True)
class Evaluation:
    sequences: dict[str, Scores]

    @property
    def combined(self) -> Scores:
        return sum(self.sequences.values(), Scores())

    def as_dict(self) -> dict[str, dict]:
        by_sequence = {name: scores.as_dict() for name, scores in self.sequences.items()}
        return {"combined": self.combined.as_dict(), "sequences": by_sequence}


def score_sequence(truth: np.ndarray, results: np.ndarray, name: str = "") -> Scores:
    """Score one sequence, as TrackEval does.

    Both arrays hold MOTChallenge rows, in any order: frame, id, left, top, width, height. Further columns of
    `results` are ignored. Those of `truth` are a flag (0: not scored) and a class (1 is scored; results on a
    distractor are forgiven). A `name` that begins with "MOT20" selects MOT20's distractors in place of MOT17's.
    """
    return Comparison(name, truth, results).scores()


def evaluate(sequences: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Evaluation:
    """Score `{name: (truth, results)}`, by sequence and combined. `score_sequence` describes the rows."""
    return Evaluation({name: score_sequence(truth, results, name) for name, (truth, results) in sequences.items()})
