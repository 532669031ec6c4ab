"""One step of training. Each step's clips, noise and rate follow from its number, so a run resumes exactly."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edgetrack.errors import EdgetrackError
from edgetrack.model import ADDITIONS
from edgetrack.training.clips import Clip, share_out
from edgetrack.training.data.labels import Source
from edgetrack.training.features import FeatureCache, Features
from edgetrack.training.objective import Outcome, in_half, judge
from edgetrack.training.recipe import Recipe
from edgetrack.training.reweight import sample_weights
from edgetrack.training.start import Start
from edgetrack.training.team import Team

CACHED_CLIPS = 400
BASE_RATE = 0.02  # of the rate, for weights that were trained before
WARM_UP, MAX_GRADIENT = 0.03, 1.0
DECAY, FROZEN_DECAY = 0.05, 1.0  # the additions alone would soon know a few scenes by heart
# On a frozen base, multi-scale attention joins late. Until then no gradient passes through the Transformer,
# which makes a step several times cheaper, and the heads that it learns through are no longer random.
MULTISCALE_FROM, MULTISCALE_RATE = 0.85, 0.25


class Diverged(EdgetrackError):
    """The loss or its gradient is not finite. The weights are still those of the step before."""


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Far cells' attention is that small, and a processor crawls through it. The setting would outlast training."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Trainer:
    def __init__(
        self, start: Start, sources: Sequence[Source], classes: list[str], recipe: Recipe, team: Team, cache: Path
    ) -> None:
        self.recipe, self.team, self.classes = recipe, team, classes
        self.network = start.network.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.frozen = start.pretrained and not recipe.unfreeze
        self.kept = start.known.to(team.device) & self.frozen
        self.cache = (
            FeatureCache(cache / "features", self.network) if self.frozen and team.device.type == "cpu" else None
        )
        fresh = recipe.steps * recipe.batch
        self.pool = share_out(sources, recipe.clips or (min(fresh, CACHED_CLIPS) if self.cache else fresh))
        self.weights: dict[str, Tensor] = {}
        groups, decay = [], FROZEN_DECAY if self.frozen else DECAY
        for name, weight in self.network.named_parameters():
            added = name.startswith(ADDITIONS)
            if weight.requires_grad_(added or not self.frozen).requires_grad:
                self.weights[name] = weight
                share = 1 if added or not start.pretrained else BASE_RATE
                late = self.frozen and name.startswith("multiscale.")
                groups.append(
                    {"params": [weight], "share": share, "late": late, "weight_decay": decay * (weight.ndim > 1)}
                )
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def uses_multiscale(self, step: int) -> bool:
        return not self.frozen or step + 0.5 > MULTISCALE_FROM * self.recipe.steps

    def clips_of(self, step: int) -> list[Clip]:
        """This process's share of the step's batch."""
        batch, size = self.recipe.batch, len(self.pool)
        turns = range(step * batch + self.team.rank, (step + 1) * batch, self.team.size)
        chosen = (self.pool[shuffled(size, self.recipe.seed, turn // size)[turn % size]] for turn in turns)
        return [Clip.drawn(source, number, self.recipe.size) for source, number in chosen]

    def outcome(self, clips: Sequence[Clip], multiscale: bool) -> Outcome:
        if self.cache:
            features = self.cache.features([(clip.key(), clip.images) for clip in clips])
        else:
            with ThreadPoolExecutor() as threads:
                images = np.concatenate(list(threads.map(Clip.images, clips)))
            with in_half(self.team.device):
                features = Features.of(self.network, images, multiscale=not self.frozen)
        truths = [clip.truth(self.classes) for clip in clips]
        return judge(self.network, features, truths, multiscale and self.frozen, self.kept)

    @without_subnormals()
    def step(self, step: int) -> list[float]:
        """Learn from one batch, and return the mean of each term of its loss."""
        recipe, team = self.recipe, self.team
        torch.manual_seed(int(np.random.default_rng([recipe.seed, step, team.rank]).integers(2**63)))
        self.network.train()
        self.optimiser.zero_grad()
        terms = self.outcome(self.clips_of(step), self.uses_multiscale(step)).terms
        means, gains = team.total(terms.sum(0)) / recipe.batch, terms.new_tensor(recipe.loss_weights)
        totals = terms @ gains
        if recipe.reweight:
            totals = 2 * sample_weights(totals, means @ gains) * totals  # doubled, so that a usual sample counts as 1
        (totals.sum() / recipe.batch).backward()  # type: ignore[no-untyped-call]
        weights = list(self.weights.values())
        team.add_gradients(weights)
        if not (torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT).isfinite() and means.isfinite().all()):
            raise Diverged(f"the loss is not finite at step {step + 1}.")
        done = (step + 0.5) / recipe.steps
        for group in self.optimiser.param_groups:
            own = max(done - MULTISCALE_FROM, 0) / (1 - MULTISCALE_FROM) if group["late"] else done
            group["lr"] = recipe.rate * group["share"] * schedule(own) * (MULTISCALE_RATE if group["late"] else 1)
        self.optimiser.step()
        return means.tolist()


def schedule(done: float) -> float:
    return min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2


@lru_cache(2)
def shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
