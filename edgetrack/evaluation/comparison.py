"""One sequence's results set against its truth, box by box, so that any part of it can be scored."""

import numpy as np

from edgetrack.evaluation.clear import clear_matches, find_switches, is_close
from edgetrack.evaluation.hota import HotaMatches
from edgetrack.evaluation.identity import identity_matches
from edgetrack.evaluation.labelled import (
    CLASS,
    MOT17_DISTRACTORS,
    MOT20_DISTRACTORS,
    PEDESTRIAN,
    Boxes,
    as_rows,
    is_scored,
    truth_classes,
)
from edgetrack.evaluation.links import Links
from edgetrack.evaluation.matching import match_by_weight
from edgetrack.evaluation.overlaps import Pairs
from edgetrack.evaluation.scores import Scores


class Comparison:
    def __init__(self, name: str, truth: np.ndarray, results: np.ndarray) -> None:
        self.name = name
        self.truth_rows = as_rows(truth, "truth")
        distractors = MOT20_DISTRACTORS if name.startswith("MOT20") else MOT17_DISTRACTORS
        self.pairs = _scored_pairs(self.truth_rows, as_rows(results, "results"), distractors)
        links = Links.of(self.pairs)
        self.hota = HotaMatches.of(self.pairs, links)
        self.identity = identity_matches(self.pairs, links)
        self.clear = clear_matches(self.pairs, links)
        self.switches, self.before_switches = find_switches(self.clear)

    def scores(self) -> Scores:
        return self.scores_of(np.ones(len(self.pairs.truth), bool), np.ones(len(self.pairs.results), bool))

    def scores_of(self, truth: np.ndarray, results: np.ndarray) -> Scores:
        """Scores of the boxes in two masks, under the whole sequence's matchings. Hits and misses go by the truth."""
        objects, guesses = int(truth.sum()), int(results.sum())
        hota_hits = self.hota.hits(truth[self.hota.pairs.truth_index])
        hota_used = self.hota.hits(results[self.hota.pairs.result_index])
        identity_hits = int(truth[self.identity.truth_index].sum())
        return Scores(
            objects=objects,
            fp=guesses - int(results[self.clear.result_index].sum()),
            fn=objects - int(truth[self.clear.truth_index].sum()),
            idsw=int(truth[self.clear.truth_index[self.switches]].sum()),
            identity_hits=identity_hits,
            identity_errors=objects - identity_hits + guesses - int(results[self.identity.result_index].sum()),
            hota_hits=hota_hits.sum(axis=0),
            hota_errors=objects + guesses - (hota_hits + hota_used).sum(axis=0),
            hota_association=(hota_hits * self.hota.association()).sum(axis=0),
        )


def _scored_pairs(truth: np.ndarray, results: np.ndarray, distractors: tuple[int, ...]) -> Pairs:
    """Leave out the truth that is not scored, and the results that follow a distractor."""
    pairs = Pairs.between(Boxes.from_rows(truth), Boxes.from_rows(results))
    columns = truth.shape[1]
    classes = truth_classes(truth[:, CLASS], columns) if columns > CLASS else np.full(len(truth), PEDESTRIAN)
    is_distractor = np.isin(classes, distractors)[pairs.truth.rows]
    counted = np.ones(len(results), bool)
    if is_distractor.any():
        close = pairs.where(is_close(pairs))
        matches = close.where(match_by_weight(close, close.iou))
        counted[matches.result_index[is_distractor[matches.truth_index]]] = False
    return pairs.among(is_scored(truth, classes)[pairs.truth.rows], counted)
