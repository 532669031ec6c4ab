"""The matching of whole identities (Ristani and others, 2016), behind IDF1."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from edgetrack.evaluation.clear import MIN_IOU
from edgetrack.evaluation.links import Links
from edgetrack.evaluation.overlaps import Pairs


def identity_matches(pairs: Pairs, links: Links) -> Pairs:
    """The close pairs of boxes whose identities belong together, under the pairing that makes the most of them."""
    close = pairs.iou >= MIN_IOU
    together = np.bincount(links.of_pair[close], minlength=len(links))
    if not together.any():
        return pairs.where(close)
    met = np.flatnonzero(together)
    truths, results = links.truth.max() + 1, links.result.max() + 1
    # The solver must match every row, so each true identity gets a spare column that is worth no boxes.
    everyone = np.arange(truths)
    costs = together.max() + 1.0 - np.append(together[met], np.zeros(truths))
    cells = np.append(links.truth[met], everyone), np.append(links.result[met], results + everyone)
    _, partner = min_weight_full_bipartite_matching(csr_matrix((costs, cells), shape=(truths, results + truths)))
    return pairs.where(close & (partner[links.truth] == links.result)[links.of_pair])
