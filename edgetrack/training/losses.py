"""The terms of L = l1 * L_det + l2 * L_id + l3 * L_traj. Boxes are centre and size, as shares of the picture."""

from typing import NamedTuple

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from edgetrack.training.overlap import overlaps, share_inside

L1_GAIN, GIOU_GAIN, BACKGROUND = 5.0, 2.0, 0.1  # DETR's
POOR_FIT, GOOD_FIT = 0.2, 0.6  # IoU
INSIDE = 0.7  # of a box, for it to be excused by an ignored one
TEMPERATURE = 0.1
MOVING_GAIN = 20.0  # on a square, which unlike L1 is silent while nothing has moved


class Match(NamedTuple):
    queries: Tensor
    objects: Tensor
    fit: Tensor  # from 0 to 1
    spare: Tensor  # for each query, whether it is on no object and in no ignored box


def box_cost(boxes: Tensor, truth: Tensor) -> Tensor:
    return L1_GAIN * (boxes - truth).abs().sum(-1) + GIOU_GAIN * (1 - overlaps(boxes, truth)[1])


def fit_of(boxes: Tensor, truth: Tensor) -> Tensor:
    return ((overlaps(boxes.detach(), truth)[0] - POOR_FIT) / (GOOD_FIT - POOR_FIT)).clamp(0, 1)


@torch.no_grad()
def match(logits: Tensor, boxes: Tensor, truth: Tensor, classes: Tensor, ignored: Tensor) -> Match:
    """The cheapest one-to-one pairing of one frame's queries with its objects, by the Hungarian method."""
    cost = box_cost(boxes[:, None], truth) - logits.softmax(-1)[:, classes]
    pairs = linear_sum_assignment(cost.nan_to_num(0, 0, 0).cpu())  # a NaN is left for the loss to report
    queries, objects = (torch.as_tensor(side, device=boxes.device) for side in pairs)
    spare = ~(share_inside(boxes[:, None], ignored) > INSIDE).any(1)
    spare[queries] = False
    return Match(queries, objects, fit_of(boxes[queries], truth[objects]), spare)


def merged(logits: Tensor, kept: Tensor) -> Tensor:
    """Log chances of the `kept` classes, and last of all the rest together with "nothing"."""
    rest = torch.cat([~kept, kept.new_ones(1)])
    chances = logits.log_softmax(-1)
    return torch.cat([chances[..., ~rest], chances[..., rest].logsumexp(-1, keepdim=True)], -1)


def set_loss(logits: Tensor, boxes: Tensor, truth: Tensor, classes: Tensor, labelled: Tensor, pairs: Match) -> Tensor:
    """DETR's loss, with two changes.

    A class that is not `labelled` counts as background, so an unlabelled car may stay a car. And a query is taught
    its object's class only as far as its box fits, since a frozen decoder cannot move far to reach that object.
    """
    chances = merged(logits, labelled)
    background, own = -chances[:, -1], -chances[pairs.queries, (labelled.cumsum(0) - 1)[classes[pairs.objects]]]
    doubt = BACKGROUND * (1 - pairs.fit)
    surprise = (pairs.fit * own + doubt * background[pairs.queries]).sum() + BACKGROUND * background[pairs.spare].sum()
    placing = box_cost(boxes[pairs.queries], truth[pairs.objects]) * (pairs.fit + doubt)
    weight = (pairs.fit + doubt).sum()
    return surprise / (weight + BACKGROUND * pairs.spare.sum()).clamp(1) + placing.sum() / weight.clamp(1)


def keeping_loss(logits: Tensor, boxes: Tensor, base_logits: Tensor, base_boxes: Tensor, kept: Tensor) -> Tensor:
    """Holds the `kept` classes, which have no labels here, to what the frozen base says of them."""
    before = merged(base_logits, kept)
    drift = functional.kl_div(merged(logits, kept), before, reduction="sum", log_target=True)
    sure = 1 - before[..., -1].exp()
    return (drift + MOVING_GAIN * (sure * (1 - overlaps(boxes, base_boxes)[1]) ** 2).sum()) / sure.sum().clamp(1)


def track_loss(presence: Tensor, boxes: Tensor, asked: Tensor, truth: Tensor, present: Tensor) -> Tensor:
    """For track queries, which need no matching. One that was `asked` far from its object is not taught to reach it."""
    near = (fit_of(asked, truth) > 0) * present
    wrong = functional.binary_cross_entropy_with_logits(presence, fit_of(boxes, truth) * present, reduction="sum")
    return wrong / max(len(presence), 1) + (box_cost(boxes, truth) * near).sum() / near.sum().clamp(1)


def identity_loss(features: Tensor, known: Tensor) -> Tensor:
    """Each sighting must pick its own object's memory from all the clip's, where memories leave that frame out.

    `features` is frames, objects, width. `known` says which of them were seen.
    """
    sightings = features * known[..., None]
    memories = functional.normalize(sightings.sum(0) - sightings, dim=-1, eps=1e-4)
    remembered = known.sum(0) > known.int()
    likeness = (features @ memories.transpose(1, 2) / TEMPERATURE).masked_fill(~remembered[:, None], -1e4)
    asked = known & remembered
    return -likeness.log_softmax(-1).diagonal(dim1=1, dim2=2)[asked].sum() / asked.sum().clamp(1)


def trajectory_loss(boxes: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """How much more each path bends than its true one, in box sizes. A real turn or a camera's jolt costs nothing."""
    errors = (boxes - truth) / truth[..., 2:].mean(0).repeat(1, 2)
    whole = known[:-2] & known[1:-1] & known[2:]
    return errors.diff(2, 0).abs().mean(-1)[whole].sum() / whole.sum().clamp(1)
