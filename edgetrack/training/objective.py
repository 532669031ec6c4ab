"""From a batch of clips to each one's three losses."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from edgetrack.model import Detections, TrackQueries, TransTrack
from edgetrack.model.scene import Scene
from edgetrack.training import losses
from edgetrack.training.clips import FRAMES, Truth
from edgetrack.training.features import Features
from edgetrack.training.shaken import shaken_losses
from edgetrack.training.track_practice import Practice, Sightings, practice, with_phantoms

TERMS = ("detection", "identity", "trajectory")
MIN_VISIBLE = 0.15  # a more hidden object is left to the track decoder
MIN_FIT = 0.5  # for a detection to stand for its object
PHANTOM_CHANCE = 0.5


class Outcome(NamedTuple):
    terms: Tensor  # clips, TERMS
    found: Detections  # for the frames of all the clips, in order


def in_half(device: torch.device) -> torch.autocast:
    """Mixed precision, for the base alone: boxes need more digits than bfloat16 has."""
    usable = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=usable)


def run_network(network: TransTrack, features: Features, multiscale: bool) -> tuple[Scene, Tensor, Detections]:
    encoded, objects = features.encoded, features.objects
    if multiscale and network.config.multiscale:
        with in_half(encoded.device):
            encoded = network.encode(features.scales)
            objects = network.decode(network.scene(encoded))
    scene = network.scene(encoded.float(), network.detail(*(scale.float() for scale in features.scales[:2])))
    return scene, objects.float(), network.read(objects.float(), scene.detail)


def judge(network: TransTrack, features: Features, truths: Sequence[Truth], multiscale: bool, kept: Tensor) -> Outcome:
    """`kept` marks the classes that the base knows, and should go on knowing where a clip has no labels for them."""
    scene, objects, found = run_network(network, features, multiscale)
    with torch.no_grad():
        base = network.read(features.objects.float())
    assert found.identities is not None
    assert scene.detail is not None
    terms, drills, lessons = [], [], list[tuple[Tensor, Tensor, Tensor]]()
    by_clip = [
        torch.split(part, FRAMES) for part in (found.logits, found.boxes, found.identities, base.logits, base.boxes)
    ]
    for truth, logits, boxes, identities, base_logits, base_boxes in zip(truths, *by_clip, strict=True):
        clip = ClipLoss(truth, logits, boxes, identities)
        detection = clip.detection
        if (unlabelled := kept & ~clip.labelled).any():
            detection = detection + losses.keeping_loss(logits, boxes, base_logits, base_boxes, unlabelled)
        identity = losses.identity_loss(clip.seen.identities, clip.seen.known)
        terms.append(torch.stack([detection, identity, clip.trajectory()]))
        drills += [clip.practice(frame) for frame in range(1, FRAMES)]
        lessons += zip(clip.queries, clip.truth, clip.seen.known, strict=True)
    later = torch.arange(len(found.boxes), device=found.boxes.device) % FRAMES > 0
    padded = [pad_sequence(list(part), batch_first=True) for part in zip(*lessons, strict=True)]
    extras = refinding_losses(network, scene, later, drills), shaken_losses(network, scene.detail, objects, *padded)
    extra = torch.stack([by_frame.view(len(truths), -1).mean(1, keepdim=True) for by_frame in extras]).sum(0)
    return Outcome(torch.stack(terms) + torch.nn.functional.pad(extra, (0, len(TERMS) - 1)), found)


class ClipLoss:
    """Matches each frame of one clip, and gathers what was found of each object."""

    def __init__(self, truth: Truth, logits: Tensor, boxes: Tensor, identities: Tensor) -> None:
        self.truth, self.present, self.visible, classes, self.labelled = (
            torch.as_tensor(part, device=boxes.device)
            for part in (truth.boxes, truth.present, truth.visible, truth.classes, truth.labelled)
        )
        queries, known = torch.zeros_like(self.present, dtype=torch.long), torch.zeros_like(self.present)
        by_frame, self.phantoms = [], []
        for frame, (scores, placed) in enumerate(zip(logits, boxes, strict=True)):
            shows = self.visible[frame] >= MIN_VISIBLE
            hidden = self.truth[frame, self.present[frame] & ~shows]
            ignored = torch.cat([torch.as_tensor(truth.ignored[frame], device=boxes.device), hidden])
            wanted = self.truth[frame, shows], classes[shows]
            pairs = losses.match(scores, placed, *wanted, ignored)
            by_frame.append(losses.set_loss(scores, placed, *wanted, self.labelled, pairs))
            objects = shows.nonzero()[pairs.objects, 0]
            queries[frame, objects], known[frame, objects] = pairs.queries, pairs.fit >= MIN_FIT
            false = pairs.spare & (scores.detach().softmax(-1)[:, :-1][:, self.labelled].sum(1) > PHANTOM_CHANCE)
            self.phantoms.append((placed[false], identities[frame, false]))
        self.detection = torch.stack(by_frame).mean()
        self.queries, chosen = queries, queries[..., None]
        self.seen = Sightings(boxes.take_along_dim(chosen, 1), identities.take_along_dim(chosen, 1), known)

    def trajectory(self) -> Tensor:
        return losses.trajectory_loss(self.seen.boxes, self.truth, self.seen.known)

    def practice(self, frame: int) -> Practice:
        real = practice(self.seen, self.truth, self.present, self.visible, frame)
        return with_phantoms(real, *self.phantoms[frame - 1])


def refinding_losses(network: TransTrack, scene: Scene, frames: Tensor, drills: list[Practice]) -> Tensor:
    """The track decoder's loss on each of the chosen `frames`."""
    counts = [len(drill.asked) for drill in drills]
    if not any(counts):
        return scene.tokens.new_zeros(len(drills))
    assert scene.detail is not None
    memories, asked = (pad_sequence([drill[part] for drill in drills], batch_first=True) for part in (0, 1))
    used = pad_sequence([asked.new_ones(count) for count in counts], batch_first=True)
    chosen = Scene(scene.tokens[frames].detach(), scene.placed[frames].detach(), scene.rows, scene.detail[frames])
    refound = network.follow(chosen, TrackQueries(memories, asked, used))
    return torch.stack(
        [
            losses.track_loss(presence[:count], boxes[:count], drill.asked, drill.truth, drill.present)
            for presence, boxes, count, drill in zip(*refound, counts, drills, strict=True)
        ]
    )
