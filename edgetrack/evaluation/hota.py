"""HOTA (Luiten and others, 2020): detection and association accuracy, at 19 thresholds of overlap."""

from dataclasses import dataclass

import numpy as np

from edgetrack.evaluation.links import Links
from edgetrack.evaluation.matching import match_by_weight
from edgetrack.evaluation.overlaps import EPSILON, Pairs

THRESHOLDS = np.arange(0.05, 0.99, 0.05)


@dataclass(frozen=True)
class HotaMatches:
    pairs: Pairs
    link: np.ndarray  # each match's link, counting only links that have a match
    passed: np.ndarray  # how many thresholds each match's overlap reaches
    link_boxes: np.ndarray

    @classmethod
    def of(cls, pairs: Pairs, links: Links) -> "HotaMatches":
        rivals = _total(pairs.result_index, pairs.iou) + _total(pairs.truth_index, pairs.iou) - pairs.iou
        together = np.bincount(links.of_pair, pairs.iou / rivals, len(links))
        alignment = together / (links.boxes - together)
        chosen = match_by_weight(pairs, alignment[links.of_pair] * pairs.iou)
        matches = pairs.where(chosen)
        used, link = np.unique(links.of_pair[chosen], return_inverse=True)
        return cls(matches, link, np.searchsorted(THRESHOLDS - EPSILON, matches.iou, side="right"), links.boxes[used])

    def hits(self, keep: np.ndarray) -> np.ndarray:
        """Links x thresholds: how many of the kept matches reach each threshold."""
        steps = len(THRESHOLDS) + 1
        counts = np.bincount((self.link * steps + self.passed)[keep], minlength=len(self.link_boxes) * steps)
        return np.cumsum(counts.reshape(-1, steps)[:, ::-1], axis=1)[:, -2::-1]

    def association(self) -> np.ndarray:
        """Links x thresholds: the share of two identities' boxes that match each other."""
        hits = self.hits(np.ones(len(self.link), bool))
        return hits / (self.link_boxes[:, None] - hits)


def _total(index: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(index, values)[index]
