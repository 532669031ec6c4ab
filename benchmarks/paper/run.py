#!/usr/bin/env python3
"""The paper's experiments: trains every variant, tracks a test suite with each, and writes tables and plots.

Each result is saved as it comes, so a second call carries on. The ByteTrack row needs `pip install pyxtrackers`.
"""

import argparse
import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from bytetrack import ByteTrack
from replay import Replay
from report import WEIGHTINGS, short_name, write_report

from edgetrack.convert.export import network_of
from edgetrack.convert.models import find_model
from edgetrack.evaluation import Scores
from edgetrack.evaluation.breakdown import Breakdown
from edgetrack.evaluation.comparison import Comparison
from edgetrack.evaluation.suite import sequence_folders
from edgetrack.files import replacing
from edgetrack.training.data.labels import all_classes
from edgetrack.training.features import FeatureCache
from edgetrack.training.finish import with_score_map
from edgetrack.training.recipe import Recipe
from edgetrack.training.run import read_data
from edgetrack.training.start import start_from
from edgetrack.training.team import Team
from edgetrack.training.trainer import Trainer

SEEDS = (0, 1, 2)
MEMORIES = (0, 1, 4, 64)
STAGES = 3  # points on the curves of accuracy over training


class Lab:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.detr = args, find_model("detr")

    @property
    def results(self) -> dict[str, dict]:
        files = (file for file in self.args.out.glob("*.json") if ".partial-" not in file.name)
        return {file.stem: json.loads(file.read_text()) for file in files}

    @cached_property
    def features(self) -> FeatureCache:
        return FeatureCache(self.args.cache / "features", network_of(self.detr.weights()))

    @cached_property
    def replays(self) -> list[Replay]:
        return [Replay(folder, self.detr.card) for folder in sequence_folders(self.args.test)]

    def record(self, name: str, track: Callable[[Replay], Comparison]) -> None:
        if name in self.results:
            return
        comparisons = [track(replay) for replay in self.replays]
        scores = {each.name: each.scores() for each in comparisons}
        result = sum(scores.values(), Scores()).as_dict() | {"sequences": {n: s.hota for n, s in scores.items()}}
        for kind in ("by_density", "by_occlusion"):
            parts = [getattr(Breakdown.of(each, None), kind) for each in comparisons]
            levels = {level: sum((part[level] for part in parts), Scores()) for level in parts[0]}
            result[kind] = {level: total.hota for level, total in levels.items() if total.objects}
        with replacing(self.args.out / f"{name}.json") as draft:
            draft.write_text(json.dumps(result, indent=1))
        print(f"{name}: HOTA {result['HOTA']:.1f}, {result['IDsw']} switches", flush=True)

    def without_additions(self) -> None:
        card = self.detr.card
        outputs = cache(lambda replay: replay.outputs(self.features.network, self.features, False, plain=True))
        self.record("detr", lambda replay: replay.tracked(replay.detected(outputs(replay), card)))
        self.record("plain", lambda replay: replay.tracked(replay.detected(outputs(replay), card), memory=0))
        self.record(
            "bytetrack",
            lambda replay: replay.tracked(
                replay.detected(outputs(replay), card), 0, ByteTrack(replay.fps / replay.every)
            ),
        )

    def full_model(self) -> None:
        model = find_model(self.args.model)
        network, card = network_of(model.weights()), model.card
        outputs = cache(lambda replay: replay.outputs(network, self.features, multiscale=True))
        self.record("full", lambda replay: replay.tracked(replay.detected(outputs(replay), card, network)))
        self.record("no track queries", lambda replay: replay.tracked(replay.detected(outputs(replay), card)))

        def without_identities(replay: Replay) -> Comparison:
            bare = [{name: each[name] for name in ("logits", "boxes")} for each in outputs(replay)]
            return replay.tracked(replay.detected(bare, card))

        self.record("no identity features", without_identities)
        for memory in MEMORIES:
            self.record(
                f"memory {memory}",
                lambda replay, n=memory: replay.tracked(replay.detected(outputs(replay), card, network), n),
            )

    def trained(self, name: str, recipe: Recipe, stages: int = 1) -> None:
        """Records the end as `name`, and each earlier stage as `name @ step`."""
        if name in self.results:
            return
        sources, _ = read_data(self.args.train, [], self.args.cache)
        classes = all_classes(sources)
        torch.manual_seed(recipe.seed)
        start = start_from("detr", classes, multiscale=False)
        trainer = Trainer(start, sources, classes, recipe, Team(torch.device("cpu")), self.args.cache)
        for steps in np.array_split(np.arange(recipe.steps), stages):
            for step in steps.tolist():
                trainer.step(step)
            card = replace(self.detr.card, classes=classes, track_slots=start.network.config.track_slots)
            card, network = with_score_map(card, trainer, step), start.network
            self.record(
                name if step + 1 == recipe.steps else f"{name} @ {step + 1}",
                lambda replay, card=card, network=network: replay.tracked(
                    replay.detected(replay.outputs(network, self.features, False), card, network)
                ),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, nargs="+", required=True, help="as for `edgetrack train`")
    parser.add_argument("--test", type=Path, required=True, help="MOTChallenge sequences of people")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="for the frozen base's features: about 8 GB")
    parser.add_argument("--model", default="transtrack", help="the full model")
    parser.add_argument("--long", type=int, default=900, help="the steps that the full model was trained for")
    parser.add_argument("--short", type=int, default=90, help="steps for the variants that get three seeds")
    parser.add_argument("--clips", type=int, default=640)
    parser.add_argument("--seed", type=int, choices=SEEDS, help="only this seed's short runs, to share out the work")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    args.out.mkdir(parents=True, exist_ok=True)
    lab = Lab(args)
    for seed in SEEDS if args.seed is None else [args.seed]:
        short = Recipe(steps=args.short, clips=args.clips, multiscale=False, seed=seed)
        lab.trained(short_name(short.loss_weights, False, seed), replace(short, reweight=False), STAGES)
        for weights in WEIGHTINGS:
            stages = STAGES if weights == Recipe.loss_weights else 1
            lab.trained(short_name(weights, True, seed), replace(short, loss_weights=weights), stages)
    if args.seed is not None:
        return
    lab.trained("no multi-scale attention", Recipe(steps=args.long, clips=args.clips, multiscale=False))
    lab.full_model()
    lab.without_additions()
    write_report(lab.results, args.out, SEEDS, args.short)


if __name__ == "__main__":
    main()
