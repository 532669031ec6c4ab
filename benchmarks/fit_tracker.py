"""Fit the tracker's two networks.

    python benchmarks/fit_tracker.py mot17-fit mot17-frcnn-fit dance-fit cars-fit --degrade mot17-fit

Each folder holds sequences in the MOTChallenge layout, with `det/det.txt` and `gt/gt.txt`. A round runs the tracker
over random clips and fits the networks to what it met, so they learn to recover from their own mistakes.
Needs PyTorch.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import fit_tracker_practice as noted
import numpy as np
import torch
from fit_tracker_data import cut_clip, degrade, invent_sequence, read_sequence, rescore
from fit_tracker_practice import Apprentice, match_chances

from edgetrack.tracking import layout as at
from edgetrack.tracking import motion, network, pairs
from edgetrack.tracking.boxes import paired_iou, to_boxes

MOTION_LAYERS = (motion.INPUT_SIZE, 64, 48, motion.OUTPUT_SIZE)
MIXES = 20
PAIR_LAYERS = (2 * MIXES + pairs.CONTEXT, 64, 32, 1)
CLIP_UPDATES = 200
# Log odds that the pair network learns to add, for a track in view and for a lost one: a switch costs more than a miss.
LEANINGS = 0.4, -0.6


def practise(networks, suites, degraded, updates, coached, rng):
    """Run over random clips. Returns the matchings, and the filter's steps."""
    questions, steps = [], []
    for name, sequences in suites.items():
        # Longer suites get more practice, though not in proportion.
        remaining = updates * ((sum(map(len, sequences)) / 2500) ** 0.7 if sequences else 0.4)
        while remaining > 0:
            clip = cut_clip(
                sequences[rng.integers(len(sequences))] if sequences else invent_sequence(rng), CLIP_UPDATES, rng
            )
            if len(clip) < 3:
                continue
            if rng.random() < (0.85 if name in degraded else 0.12):
                degrade(clip, rng)
            if rng.random() < 0.15:
                rescore(clip, rng)
            guided = rng.random() < (0.25 if clip[1].time > 0.09 else 0.04)
            apprentice = Apprentice(networks, clip, coached)
            steps.append(apprentice.practise(guided, guided or rng.random() < 0.15, rng))
            questions += apprentice.questions
            remaining -= len(clip)
    return questions, np.concatenate(steps)


def descend(layers, steps, rate, losses):
    optimiser = torch.optim.AdamW(layers, rate, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1, cycle_momentum=False)
    history = []
    for _, (loss, figures) in zip(range(steps), losses, strict=False):
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layers, 1, error_if_nonfinite=True)
        optimiser.step()
        schedule.step()
        history.append(figures)
    return np.mean(history[-steps // 5 :], 0).round(4)


def units(pose):
    return torch.cat([pose[2:].exp(), torch.ones_like(pose[2:])])


def replay(layers, state, record):
    """One recorded update, on the filter's own state. Returns the table before correction, and the state after."""
    born = record[at.BORN] > 0
    pose = state[at.POSE] + motion.travel(state, record[noted.STEP]) + record[noted.CAMERA]
    pose = torch.where(born, record[at.SEEN], pose)
    state = state * ~born
    hint = torch.where(record[at.GUIDED] > 0, record[noted.FLOW] - pose[:2], record[at.HINT])
    unit = units(pose.detach().clamp(-14, 22))
    table = torch.cat([
        state[: at.POSE.start], pose, state[at.POSE.stop :], record[at.FILTERED.stop : at.UNIT.start], unit,
        record[at.UNIT.stop : at.HINT.start], hint, record[at.HINT.stop :],
    ])  # fmt: skip
    return torch.cat([pose, state[at.NOISE]]), motion.correct(layers, table, torch)


def motion_losses(layers, steps, rng, lanes=320, unroll=12):
    """Back-propagation through time. Each lane reads on through the recorded tracks, and carries its state along."""
    cursor = rng.choice(steps[:, at.BORN].nonzero()[0], lanes)
    state = torch.zeros(at.FILTERED.stop, lanes)
    while True:
        window = torch.from_numpy(steps[(cursor + np.arange(unroll)[:, None]) % len(steps)].transpose(0, 2, 1).copy())
        cursor += unroll
        state, predictions, reports = state.detach(), [], []
        for record in window:
            prediction, state = replay(layers, state, record)
            predictions.append(prediction)
            reports.append(torch.cat([state[at.SHOWN], state[at.BELIEF, None]]))
        prediction, report, record = (torch.cat(list(parts), 1) for parts in (predictions, reports, window))

        # The next detection should be likely, under a heavy-tailed distribution.
        miss = (record[noted.DUE] - prediction[:4]) / units(record[noted.DUE]) * record[noted.HAS_DUE]
        spread = motion.spread(prediction[4:], record[noted.STEP], torch) + 0.004
        surprise = ((2 * torch.log1p((miss / spread) ** 2 / 3) + spread.log()).mean(0) * record[noted.HAS_DUE]).mean()
        # The shown box should lie on the label.
        truth, merit = record[noted.TRUTH], record[noted.MERIT] * record[noted.HAS_TRUTH]
        error = (((truth - report[:4]) / units(truth)).abs() * torch.tensor([[1], [1], [0.6], [0.6]])).sum(0)
        misplacement = (torch.log1p(2 * error) * merit * (0.4 + 0.6 * record[at.HIT])).mean()
        # The belief should say whether it does.
        overlap = paired_iou(*(to_boxes(pose.detach().numpy()).T for pose in (report[:4], truth)))
        worth = torch.from_numpy(overlap * 2 - 0.5).float().clamp(0, 1) * merit
        weights = record[noted.JUDGED] * (3 - 2 * record[at.CONFIRMED])
        doubt = torch.nn.functional.binary_cross_entropy(report[4] * 0.499 + 0.5, worth, weights)
        yield surprise + 4 * misplacement + 1.5 * doubt, [surprise.item(), misplacement.item(), doubt.item()]


def pair_losses(layers, questions, rng, batch=48):
    """The likelihood of whole matchings, so that the gains are right for the Hungarian method to add up."""
    # Most matchings are plain. They are drawn less often, and count for more when they are.
    interest = np.minimum([0.1 + question.surprise for question in questions], 2)
    ladder = interest.cumsum() / interest.sum()
    while True:
        picks = ladder.searchsorted(rng.random(batch))
        inputs, tracks, detections, answers, _ = zip(*(questions[pick] for pick in picks), strict=True)
        sizes = [len(part) for part in answers]
        apart = np.repeat(np.arange(batch) * (1 + max(map(np.max, tracks + detections))), sizes)
        weights, answers = np.repeat(interest.mean() / interest[picks], sizes), np.concatenate(answers)
        inputs = np.hstack(inputs)
        staleness, period = inputs[at.STALENESS - at.PROFILE.stop], inputs[at.PERIOD - at.PROFILE.stop]
        leaning = np.where(staleness < period + 0.01, *LEANINGS).astype(np.float32)
        gains = pairs.log_odds(layers, torch.from_numpy(inputs), torch) - torch.from_numpy(leaning)
        chances = match_chances(
            gains.detach().numpy(), np.concatenate(tracks) + apart, np.concatenate(detections) + apart
        )
        slope = torch.from_numpy((chances - answers) * weights).float()
        loss = (gains * slope + 2e-5 * gains**2).sum() / (10 * batch)
        yield loss, [np.average(-np.log(chances[answers] + 1e-6), weights=weights[answers])]


def new_networks() -> network.Networks:
    def layers(sizes, one):
        weights = [torch.randn(out, into) * 0.5 / into**0.5 for into, out in pairwise(sizes)]
        weights[-1] *= 0.2
        # The first unit of each layer starts as a constant 1, for the next layer to use as its bias.
        for layer, source in zip(weights[:-1], (one, 0), strict=True):
            layer[0], layer[0, source] = 0, 0.5
        return weights

    one = at.ONE - at.PROFILE.stop
    filter_layers = layers(MOTION_LAYERS, one)
    filter_layers[-1][:8, 0], filter_layers[-1][16:24, 0], filter_layers[-1][28:32, 0] = (
        -1.2,
        -1.5,
        1.5,
    )  # a stable start
    # The mixes start as each difference alone, then the error from the hint, from the last place, and of two edges.
    mixes = torch.zeros(MIXES, pairs.DIFFERENCES)
    mixes[:16] = torch.diag(torch.tensor([3, 6, 3, 6, 0.3, 0.3, 0.3, 0.3, -3, -6, 3, 6, 3, 6, 4, 6]))
    mixes[8:12, :2] = torch.tensor([[3, 0], [0, 6], [3, 0], [0, 6]])
    mixes[16:, :4] = torch.tensor([[0, 8, 0, 4], [0, 8, 0, -4], [3, 0, 1.5, 0], [3, 0, -1.5, 0]])
    return network.Networks(filter_layers, [mixes, *layers(PAIR_LAYERS, one)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--degrade", nargs="*", type=Path, default=[], help="suites whose detector was trained on them")
    parser.add_argument("--output", type=Path, default=network.WEIGHTS)
    parser.add_argument("--resume", type=Path, help="start from these weights; otherwise labels do the first matching")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--updates", type=int, default=5000, help="for a suite of 2500 frames, in each round")
    parser.add_argument("--motion-steps", type=int, default=1000, help="in each round; 0 leaves the filter as it is")
    parser.add_argument("--pair-steps", type=int, default=3000, help="in each round")
    parser.add_argument("--rate", type=float, default=8e-3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    suites = {s: [read_sequence(ini.parent) for ini in sorted(s.glob("*/seqinfo.ini"))] for s in args.suites}
    for suite, sequences in suites.items():
        if not sequences:
            parser.error(f"{suite} holds no sequence folders")
    suites["invented"] = []

    start = network.load(args.resume) if args.resume else new_networks()
    fitted = network.Networks(*([torch.as_tensor(layer).requires_grad_() for layer in net] for net in start))
    # These arrays share the tensors' memory, so the tracker always runs on the latest weights.
    networks = network.Networks(*([layer.detach().numpy() for layer in net] for net in fitted))

    coached, questions, steps = not args.resume, [], []
    if args.motion_steps:
        steps.append(practise(networks, suites, args.degrade, args.updates, coached, rng)[1])
    for number in range(args.rounds):
        rate = args.rate * 0.8**number
        if args.motion_steps:
            losses = motion_losses(fitted.motion, np.concatenate(steps), rng)
            print("motion losses", descend(fitted.motion, args.motion_steps, rate, losses), flush=True)
            questions = []  # they were asked in terms of the old filter's state
        asked, stepped = practise(networks, suites, args.degrade, args.updates, coached, rng)
        coached, questions, steps = False, questions + asked, [*steps[-2:], stepped]
        loss = descend(fitted.pairs, args.pair_steps, rate, pair_losses(fitted.pairs, questions, rng))
        print(f"round {number + 1}: pair loss {loss}, {time.process_time():.0f} s so far", flush=True)
        network.save(networks, args.output)


if __name__ == "__main__":
    main()
