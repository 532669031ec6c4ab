"""Overlaps of boxes given as centre and size, with gradients. Leading dimensions broadcast."""

import torch
from torch import Tensor

TINY = 1e-9


def spans(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """The area that two boxes share, and that of the smallest box around both."""
    low = first[..., :2] - first[..., 2:] / 2, second[..., :2] - second[..., 2:] / 2
    high = low[0] + first[..., 2:], low[1] + second[..., 2:]
    shared = (torch.minimum(*high) - torch.maximum(*low)).clamp(0)
    return area(shared), area(torch.maximum(*high) - torch.minimum(*low))


def area(sides: Tensor) -> Tensor:
    return sides[..., -2] * sides[..., -1]


def overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU, and generalised IoU, which still has a slope when the boxes are apart."""
    shared, hull = spans(first, second)
    union = area(first) + area(second) - shared + TINY
    return shared / union, shared / union - (hull - union) / (hull + TINY)


def share_inside(boxes: Tensor, others: Tensor) -> Tensor:
    return spans(boxes, others)[0] / (area(boxes) + TINY)
