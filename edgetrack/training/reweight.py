"""Adaptive reweighting: samples that are harder than the batch's mean count for more."""

from torch import Tensor

SHARPNESS = 1.0  # the paper's `a`, which it leaves open


def sample_weights(losses: Tensor, mean: Tensor, sharpness: float = SHARPNESS) -> Tensor:
    """w = sigmoid(a * (l - mean)). No gradient passes, or the network could lower its loss by lowering the weights."""
    return (sharpness * (losses - mean)).detach().sigmoid()
