"""More lessons for the refiner from the same frames: detections that were right are shaken, and it puts them back."""

import torch
from torch import Tensor

from edgetrack.model import TransTrack
from edgetrack.training.losses import box_cost

COPIES, SHAKE = 3, 0.1  # the spread is in box sizes


def shaken_losses(
    network: TransTrack, detail: Tensor, objects: Tensor, queries: Tensor, truth: Tensor, known: Tensor
) -> Tensor:
    """One for each frame. `queries`, `truth` and `known` are frames by labelled objects, and may be padded."""
    wanted = known.int().argsort(dim=1, descending=True, stable=True)[:, : int(known.sum(1).max())].repeat(1, COPIES)
    if not wanted.numel():
        return detail.new_zeros(len(detail))
    known, truth = known.gather(1, wanted), truth.take_along_dim(wanted[..., None], 1)
    objects = objects.detach().take_along_dim(queries.gather(1, wanted)[..., None], 1)
    with torch.no_grad():
        first = network.read(objects)
        boxes = network.refiner.shift(first.boxes, SHAKE * torch.randn_like(first.boxes))
    _, boxes = network.refiner(objects, network.look(detail, boxes), first.logits, boxes)
    return (box_cost(boxes, truth) * known).sum(1) / known.sum(1).clamp(1)
