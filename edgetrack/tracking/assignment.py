"""The Hungarian method on a sparse graph."""

from heapq import heappop, heappush
from itertools import count

import numpy as np

from edgetrack.tracking.network import HALF, ZERO

_DENSE_PAIRS_PER_ROW = 12


def assign(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Indices of the pairs, no two sharing a row or a column, with the largest total gain."""
    pairs = (gains > ZERO).nonzero()[0]
    rows, columns, gains = rows[pairs], columns[pairs], gains[pairs]
    # A pair that is worth more than all its rivals together is in the best matching. Nearly all matches are such.
    sure = np.bincount(rows, gains)[rows] + np.bincount(columns, gains)[columns] < gains * 2.999
    settled = pairs[sure]
    if len(settled) == len(pairs):
        return settled
    left = (np.bincount(rows, sure)[rows] + np.bincount(columns, sure)[columns] < HALF).nonzero()[0]
    if not len(left):
        return settled
    rows, columns, gains = rows[left], columns[left], gains[left]
    dense = len(left) > _DENSE_PAIRS_PER_ROW**2 and len(left) > _DENSE_PAIRS_PER_ROW * len(np.unique(rows))
    return np.concatenate([settled, pairs[left[(_assign_dense if dense else _assign_sparse)(rows, columns, gains)]]])


def _assign_sparse(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> list[int]:
    """Shortest augmenting paths. Each search stays among a few neighbours, so the whole is close to linear."""
    options: dict[int, list[tuple[float, int, int]]] = {}  # row: gain, column, pair
    for row, option in zip(rows.tolist(), zip(gains.tolist(), columns.tolist(), count()), strict=True):
        options.setdefault(row, []).append(option)
    holders: dict[int, tuple[int, float, int]] = {}  # column: row, gain, pair
    prices: dict[int, float] = {}
    contested = []
    for row, choices in options.items():
        gain, column, pair = max(choices)
        if column in holders:
            contested.append(row)
        else:
            holders[column] = row, gain, pair

    for newcomer in contested:
        # Dijkstra, by gain given up, to a free column. Column -1 - row stands for leaving that row unmatched.
        queue: list[tuple[float, int, int, float, int, int | None]] = []
        reached: dict[int, tuple[float, int, float, int, int | None]] = {}
        row, loss, source = newcomer, 0.0, None
        while True:
            heappush(queue, (loss, -1 - row, row, 0.0, -1, source))
            for gain, column, pair in options[row]:
                if column not in reached:
                    heappush(queue, (loss - gain + prices.get(column, 0.0), column, row, gain, pair, source))
            while (entry := heappop(queue))[1] in reached:
                pass
            distance, column = entry[:2]
            reached[column] = distance, *entry[2:]
            if column not in holders:
                break
            row, gain, _ = holders[column]
            loss, source = distance + gain - prices.get(column, 0.0), column
        for passed, arrival in reached.items():
            prices[passed] = prices.get(passed, 0.0) + distance - arrival[0]
        link: int | None = column
        while link is not None:
            holders[link], link = reached[link][1:4], reached[link][4]
    return [pair for _, _, pair in holders.values() if pair >= 0]


def _assign_dense(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """For a heap of boxes on one spot, where compiled code wins."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    pairs = np.full((rows.max() + 1, columns.max() + 1), -1)
    pairs[rows, columns] = np.arange(len(gains))
    chosen = pairs[linear_sum_assignment(np.where(pairs < 0, 0, gains[pairs]), maximize=True)]
    return chosen[chosen >= 0]
