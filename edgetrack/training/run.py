"""`edgetrack train`: check the data, train with checkpoints, and leave a model file."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout

from edgetrack.convert.models import CHECKPOINT, TRAINED_MODEL, find_base
from edgetrack.errors import EdgetrackError
from edgetrack.interrupts import HeldSignals
from edgetrack.runtime.card import ModelCard
from edgetrack.training.checkpoint import resume, save_checkpoint
from edgetrack.training.clips import share_out
from edgetrack.training.curves import history_row, write_history
from edgetrack.training.data.find import read_sources
from edgetrack.training.data.labels import IGNORED, Source, all_classes
from edgetrack.training.finish import write_trained
from edgetrack.training.recipe import Recipe
from edgetrack.training.start import start_from
from edgetrack.training.team import Team, assembled
from edgetrack.training.trainer import Diverged, Trainer
from edgetrack.training.validation import assess, split

log = logging.getLogger("edgetrack")

CHECKPOINTS, LONGEST_STRETCH = 10, 200  # in a run, and the most steps between two
VALIDATION_CLIPS = 16
OWN_CACHE = "feature-cache"

Watch = Callable[[range], Iterable[int]]


def train(
    data: Sequence[Path],
    out: Path,
    recipe: Recipe,
    *,
    val: Sequence[Path] = (),
    base: str = "detr",
    cache: Path | None = None,
    resuming: bool = False,
    watch: Watch = iter,
) -> bool:
    """Returns whether this process wrote the result: under `torchrun`, only the first does."""
    with assembled() as team, ExitStack() as held:
        if recipe.batch < team.size:
            raise EdgetrackError(f"--batch {recipe.batch} leaves some of {team.size} processes no clip.\nRaise it.")
        with team.leader_first():
            if team.leads:
                held.enter_context(claimed(out, resuming))
            else:
                log.setLevel(logging.ERROR)
            training, validation = read_data(data, val, cache or out / OWN_CACHE)
        run = TrainingRun(training, validation, out, recipe, base, cache or out / OWN_CACHE, team)
        if resuming and (out / CHECKPOINT).exists():
            run.history = resume(out / CHECKPOINT, run.trainer, run.notes["settings"])["history"]
        run.go(watch if team.leads else iter)
        if team.leads:
            log.info("Calibrating the scores, exporting, and measuring INT8 ranges.")
            write_trained(out / TRAINED_MODEL, run.card, run.trainer)
            if cache is None:
                shutil.rmtree(out / OWN_CACHE, ignore_errors=True)
        return team.leads


def claimed(out: Path, resuming: bool) -> Any:
    if out.exists() and not out.is_dir():
        raise EdgetrackError(f"{out} is a file.\nGive --out a folder.")
    if out.is_dir() and not (resuming and (out / CHECKPOINT).exists()):
        for name in (CHECKPOINT, TRAINED_MODEL, "history.csv", "curves.png"):
            if (out / name).exists():
                cure = "Add --resume to go on with that run, or choose" if name == CHECKPOINT else "Choose"
                raise EdgetrackError(f"{out} holds a {name} already.\n{cure} a new --out.")
    try:
        return FileLock(out / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise EdgetrackError(f"another run is training into {out}.\nStop it, or choose a new --out.") from error


def read_data(data: Sequence[Path], val: Sequence[Path], cache: Path) -> tuple[list[Source], list[Source]]:
    sources = read_sources(data, cache)
    if val:
        sources = [source for source in sources if not source.for_validation]
        sources += [replace(source, for_validation=True) for source in read_sources(val, cache)]
    training, validation = split(sources)
    if not any((labels.classes != IGNORED).any() for source in training for labels in source.labels):
        raise EdgetrackError("the data holds no labelled object to train on.\nName data that has a training part.")
    return training, validation


def fingerprint(sources: Sequence[Source]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        digest.update(ascii((source.name, source.classes, len(source.pictures))).encode())
        for labels in source.labels:
            digest.update(np.column_stack(labels).tobytes())
    return digest.hexdigest()


class TrainingRun:
    def __init__(
        self,
        training: list[Source],
        validation: list[Source],
        out: Path,
        recipe: Recipe,
        base: str,
        cache: Path,
        team: Team,
    ) -> None:
        classes = all_classes(training)
        torch.manual_seed(recipe.seed)
        start = start_from(base, classes, recipe.multiscale)
        self.trainer, self.out = Trainer(start, training, classes, recipe, team, cache), out
        self.validation = share_out(validation, VALIDATION_CLIPS)
        self.history: list[dict[str, float]] = []
        names = ", ".join(f"{source.name} ({len(source.pictures)} pictures)" for source in training)
        provenance = {"weights": "its own", "trained_on": names, "recipe": str(recipe)}
        self.card = ModelCard(out.resolve().name, classes, recipe.size, provenance=provenance)
        if start.pretrained:
            first = find_base(base).card
            provenance["weights"] = f"additions to {first.provenance['weights']}"
            self.card = replace(self.card, size=first.size if recipe.size == Recipe.size else recipe.size)
        settings = asdict(recipe) | {"data": fingerprint(training), "network": asdict(start.network.config)}
        self.notes: dict[str, Any] = {
            "card": self.card.to_json(),
            "settings": settings,
            "base": str(Path(base).resolve()),
        }
        amount = sum(weight.numel() for weight in self.trainer.weights.values())
        log.info(f"Training {amount:,} weights for {len(classes)} classes on {team.device}, from: {names}.")

    @property
    def saved_step(self) -> int:
        return int(self.history[-1]["step"]) if self.history else 0

    def go(self, watch: Watch) -> None:
        steps, recent = self.trainer.recipe.steps, []
        stretch = min(max(steps // CHECKPOINTS, 1), LONGEST_STRETCH)
        try:
            for step in watch(range(self.saved_step, steps)):
                recent.append(self.trainer.step(step))
                if (step + 1) % stretch == 0 or step + 1 == steps:
                    self.take_stock(step, np.mean(recent, 0).tolist())
                    recent.clear()
        except Diverged as error:
            kept = f"{self.out / CHECKPOINT} keeps step {self.saved_step}. " if self.history else ""
            raise EdgetrackError(f"{error}\n{kept}Train again with a lower --rate, and a new --out.") from error
        except torch.OutOfMemoryError as error:
            raise EdgetrackError("the GPU has too little free memory.\nLower --batch or --size.") from error

    def take_stock(self, step: int, terms: list[float]) -> None:
        """Every process validates, so that all of them stop if the last step broke the network."""
        found = assess(self.trainer, self.validation, step)
        if not np.isfinite(found.terms).all():
            raise Diverged(f"the loss is not finite after step {step + 1}.")
        self.history.append(history_row(step + 1, terms, found.terms, found.precision))
        if self.trainer.team.leads:
            with HeldSignals():
                save_checkpoint(self.out / CHECKPOINT, self.trainer, self.notes | {"history": self.history})
                write_history(self.out, self.history)
            losses = (np.dot(each, self.trainer.recipe.loss_weights) for each in (terms, found.terms))
            log.info(
                "Step {}: loss {:.3f}; validation loss {:.3f}, AP {:.1f}".format(step + 1, *losses, found.precision)
            )
