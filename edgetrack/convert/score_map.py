"""Fit a card's score map: from a network's own chances to the chance that a box is on a real object."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from edgetrack.runtime.postprocess import log_odds

POINTS = range(-6, 11)


def fit_score_map(chances: np.ndarray, hits: np.ndarray) -> list[list[float]]:
    """A logistic curve over the log odds. With few boxes, or none that is wrong, it stays near the network's own."""
    odds, signs = log_odds(chances), 2.0 * hits - 1

    def surprise(curve: np.ndarray) -> float:
        slope, middle = curve
        return np.logaddexp(0, -signs * slope * (odds - middle)).sum() + 10 * (slope - 1) ** 2 + middle**2

    slope, middle = minimize(surprise, [1, 0], bounds=[(0.25, 4), (-4, 6)]).x
    return [[point, round(float(expit(slope * (point - middle))), 4)] for point in POINTS]
