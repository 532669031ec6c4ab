"""How the network does on clips, with no learning."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from edgetrack.evaluation.precision import Judged, average_precisions, judge_picture
from edgetrack.runtime.postprocess import corners_of
from edgetrack.training.clips import FRAMES, Clip, Truth
from edgetrack.training.data.labels import Source
from edgetrack.training.objective import MIN_VISIBLE
from edgetrack.training.trainer import Trainer

HELD_BACK = 10  # one part in so many
LEAST_CHANCE = 0.01


class Assessment(NamedTuple):
    terms: list[float]  # the mean of each term of the loss
    pictures: list[Judged]

    @property
    def precision(self) -> float:
        by_class = list(average_precisions(self.pictures).values())
        return float(np.mean(by_class)) if by_class else 0.0


def split(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """What to train on, and what to validate on. With nothing marked for that, the end of each source is held back."""
    marked = [source for source in sources if source.for_validation]
    if marked:
        return [source for source in sources if not source.for_validation], marked

    def part(source: Source, pictures: slice) -> Source:
        return replace(source, pictures=source.pictures[pictures], labels=source.labels[pictures])

    cuts = [(source, len(source.pictures) - len(source.pictures) // HELD_BACK) for source in sources]
    ends = [part(source, slice(cut, None)) for source, cut in cuts if cut < len(source.pictures)]
    return [part(source, slice(cut)) for source, cut in cuts], ends or list(sources)


@torch.no_grad()
def assess(trainer: Trainer, chosen: Sequence[tuple[Source, int]], step: int) -> Assessment:
    """The network as it is after `step`, on the same clips and with the same noise each time."""
    torch.manual_seed(0)
    trainer.network.eval()
    terms, pictures = [], []
    for source, number in chosen:
        clip = Clip.drawn(source, number, trainer.recipe.size)
        outcome, truth = trainer.outcome([clip], trainer.uses_multiscale(step)), clip.truth(trainer.classes)
        terms.append(outcome.terms[0].tolist())
        chances, boxes = outcome.found.logits.softmax(-1)[..., :-1].cpu().numpy(), outcome.found.boxes.cpu().numpy()
        pictures += [judged(chances[frame] * truth.labelled, boxes[frame], truth, frame) for frame in range(FRAMES)]
    return Assessment(np.mean(terms, 0).tolist(), pictures)


def judged(chances: np.ndarray, boxes: np.ndarray, truth: Truth, frame: int) -> Judged:
    found, shows = chances.sum(1) > LEAST_CHANCE, truth.visible[frame] >= MIN_VISIBLE
    ignored = np.vstack([truth.ignored[frame], truth.boxes[frame, truth.present[frame] & ~shows]])
    detections = corners_of(boxes[found]), chances[found].sum(1), chances[found].argmax(1)
    return judge_picture(*detections, corners_of(truth.boxes[frame, shows]), truth.classes[shows], corners_of(ignored))
