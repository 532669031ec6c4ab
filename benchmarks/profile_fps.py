#!/usr/bin/env python3
"""Profile edgetrack on your own video: engine and pipeline FPS, start-up time and peak memory."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import av

from edgetrack.pipeline.run import Options, Run
from edgetrack.runtime.preprocess import Letterbox


def bare_engine_fps(run: Run, frames: int) -> float:
    """With the engine kept full of one prepared picture."""
    letterbox = Letterbox(run.source.size, run.order.card.size)
    image = letterbox.fit(next(run.source.pictures()).rgb(letterbox.content))
    with closing(run.order.load()) as engine:
        started = time.perf_counter()
        for index in range(frames + engine.depth):
            if index >= engine.depth:
                engine.collect()
            if index < frames:
                engine.submit(image)
        return frames / (time.perf_counter() - started)


def pipeline_fps(run: Run) -> float:
    run.load()
    started = time.perf_counter()
    return sum(1 for _ in run) / (time.perf_counter() - started)


def command_cost(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes, of one whole `edgetrack run`."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "edgetrack", "run", *map(str, arguments)]
    # A child's peak starts at its parent's, so a small process stands between.
    meter = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True);"
    meter += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    kilobytes = subprocess.check_output([sys.executable, "-S", "-c", meter, *command])
    return time.perf_counter() - started, int(kilobytes) / 1024


def repeat(video: Path, frames: int, times: int, out: Path) -> None:
    """The video's first frames, over and over."""
    with av.open(str(video)) as source, av.open(str(out), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in islice(source.demux(video=0), frames) if packet.size]
        length = max(packet.pts + packet.duration for packet in packets) - packets[0].pts
        for turn in range(times):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = packet.pts + turn * length, packet.dts + turn * length
                copy.time_base, copy.is_keyframe, copy.stream = packet.time_base, packet.is_keyframe, stream
                target.mux(copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="an .mp4")
    parser.add_argument("--model", default="detr")
    parser.add_argument("--precision")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--memory", action="store_true", help="also measure peak memory, at ten times the length too")
    args = parser.parse_args()
    flags = ["--model", args.model, *(["--precision", args.precision] if args.precision else [])]

    def run(every: int | None) -> Run:
        chosen = Options(args.model, precision=args.precision, detect_every=every, max_frames=args.frames, images=False)
        return Run(args.video, chosen)

    print(run(1).order)
    rounds = [(bare_engine_fps(run(1), args.frames), pipeline_fps(run(1))) for _ in range(3)]  # in turn: machines drift
    bare, whole = map(statistics.median, zip(*rounds, strict=True))
    print(f"bare engine                 {bare:6.2f} FPS")
    print(f"pipeline, --detect-every 1  {whole:6.2f} FPS, {whole / bare:.0%} of the engine")
    print(f"pipeline, default           {pipeline_fps(run(None)):6.2f} FPS")
    starts = [command_cost(args.video, *flags, "--max-frames", 1)[0] for _ in range(5)]
    print(f"command, one frame          {statistics.median(starts):6.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        for times in (1, 10) if args.memory else ():
            repeat(args.video, args.frames, times, Path(scratch, "long.mp4"))
            _, peak = command_cost(Path(scratch, "long.mp4"), *flags, "--out", Path(scratch, "tracks.csv"))
            print(f"peak memory, {args.frames * times:5} frames   {peak:6.0f} MB")


if __name__ == "__main__":
    main()
