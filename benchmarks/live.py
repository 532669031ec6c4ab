#!/usr/bin/env python3
"""A labelled sequence, served over RTSP in real time: the live run's rate, delay and accuracy, against the file's."""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from edgetrack.evaluation import evaluate, read_truth
from edgetrack.evaluation.suite import footage_of
from edgetrack.frame import Frame
from edgetrack.pipeline.live.run import LiveRun
from edgetrack.pipeline.run import Options, Run
from edgetrack.pipeline.settings import DEFAULT_HOLD
from edgetrack.video.sources import open_source

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.rtsp import RtspServer, write_stream


def rows_of(frame: Frame) -> np.ndarray:
    ids, boxes = frame.tracks.ids, frame.tracks.boxes
    return np.column_stack([np.full(len(ids), frame.number), ids, boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def hota(sequence: Path, rows: list[np.ndarray]) -> float:
    return evaluate({sequence.name: (read_truth(sequence / "gt/gt.txt"), np.concatenate(rows))}).combined.hota


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path, help="a MOTChallenge sequence, with an H.264 video.mp4 or img1/")
    parser.add_argument("--passes", type=int, default=5, help="live runs; each is scored by itself")
    parser.add_argument("--model", default=Options.model)
    parser.add_argument("--hold", type=float, default=DEFAULT_HOLD)
    parser.add_argument("--size", help="the engine's input")
    args = parser.parse_args()
    path = footage_of(args.sequence)
    options = Options(model=args.model, classes="person", images=False, hold=args.hold, size=args.size)
    source = open_source(path)
    length = sum(1 for _ in source.pictures())

    passes: list[list[np.ndarray]] = [[] for _ in range(args.passes)]
    seconds, detections, delays = 0.0, 0, []
    with tempfile.TemporaryDirectory() as folder:
        pictures = (picture.rgb(source.size) for picture in source.pictures())
        video = path if path.is_file() else write_stream(Path(folder, "video.mp4"), pictures, source.fps)
        for rows in passes:  # each a run of its own: where the video starts again, its people would be remembered
            with RtspServer(video) as server, closing(iter(run := LiveRun(server.url, options))) as frames:
                delays.append([])
                for frame in frames:
                    if frame.number > length:
                        break
                    rows.append(rows_of(frame))  # a frame that is dropped counts as one with no tracks
                    delays[-1].append(1000 * frame.delay)
                seconds, detections = seconds + frame.time, detections + run.detections

    tracked = sum(map(len, passes))
    print(f"Frames given tracks: {tracked / seconds:.1f} a second, {tracked} of {length * args.passes}")
    print(f"Detections: {detections / seconds:.1f} a second")
    early, _, late = map(np.concatenate, zip(*(np.array_split(each, 3) for each in delays), strict=True))
    for name, part in (("all", np.concatenate(delays)), ("first third", early), ("last third", late)):
        print(f"Delay, {name}: median {np.median(part):.0f} ms, 95th percentile {np.percentile(part, 95):.0f} ms")
    scores = [hota(args.sequence, rows) for rows in passes]
    print(
        f"HOTA, live: {np.mean(scores):.1f}, the mean of " + ", ".join(f"{score:.1f}" for score in scores), flush=True
    )
    on_file = hota(args.sequence, [rows_of(frame) for frame in Run(path, options)])
    print(f"HOTA, file: {on_file:.1f}. Live is {np.mean(scores) - on_file:+.1f} from it")


if __name__ == "__main__":
    main()
