"""Track queries to learn from: what a tracker would ask after each frame of a clip, mistakes included."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

SLIP, HIDDEN_SLIP = 0.05, 0.3  # the spread of flow's error, in box sizes: always, and more for a hidden object
ASTRAY, FORGOTTEN = 0.15, 0.1  # the shares of tracks that flow has lost altogether, and that have no memory


class Sightings(NamedTuple):
    """What the detector made of each object of a clip. Each is frames, objects, and then its own width."""

    boxes: Tensor
    identities: Tensor
    known: Tensor


class Practice(NamedTuple):
    """One frame's queries, and the answers."""

    memories: Tensor
    asked: Tensor
    truth: Tensor
    present: Tensor


@torch.no_grad()
def practice(seen: Sightings, truth: Tensor, present: Tensor, visible: Tensor, frame: int) -> Practice:
    """For the objects that were seen in the frame before."""
    tracked = seen.known[frame - 1]
    memories = functional.normalize((seen.identities * seen.known[..., None])[:frame].sum(0)[tracked], dim=-1)
    last, there = seen.boxes[frame - 1, tracked], present[frame, tracked]
    chance = torch.rand(len(last), 2, device=last.device)
    spread = (SLIP + HIDDEN_SLIP * (1 - visible[frame, tracked]) + (chance[:, 0] < ASTRAY))[:, None]
    moved = (truth[frame] - truth[frame - 1])[tracked, :2] * there[:, None]
    slip = torch.randn_like(moved) * spread * last[:, 2:].amin(1, keepdim=True)
    asked = torch.cat([last[:, :2] + moved + slip, last[:, 2:]], 1)
    return Practice(memories * (chance[:, 1:] > FORGOTTEN), asked, truth[frame, tracked], there)


def with_phantoms(real: Practice, boxes: Tensor, identities: Tensor) -> Practice:
    """Adds tracks born of false detections, which the track decoder must learn to drop."""
    phantoms = Practice(identities.detach(), boxes.detach(), boxes.detach(), real.present.new_zeros(len(boxes)))
    return Practice(*map(torch.cat, zip(real, phantoms, strict=True)))
