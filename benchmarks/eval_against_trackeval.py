"""Compare `edgetrack eval` with TrackEval on the same files: the figures, and the CPU time of each whole process.

    python benchmarks/eval_against_trackeval.py SUITE RESULTS [--repeats 5]

SUITE holds <sequence>/seqinfo.ini and <sequence>/gt/gt.txt, and RESULTS holds <sequence>.txt.
It needs `pip install --no-deps trackeval`, and exits with 1 if any figure differs by more than 0.01.
"""

import argparse
import contextlib
import io
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TOLERANCE = 0.01
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

Figures = dict[str, dict[str, float]]  # by sequence, and "combined"


def trackeval_figures(suite: Path, results: Path) -> Figures:
    """TrackEval at its leanest: three metrics, with no plots and no files written."""
    with contextlib.redirect_stdout(io.StringIO()):
        import trackeval  # type: ignore[import-untyped]

        names = sorted(info.parent.name for info in suite.glob("*/seqinfo.ini"))
        dataset = trackeval.datasets.MotChallenge2DBox(
            {
                "GT_FOLDER": str(suite),
                "TRACKERS_FOLDER": str(results.parent),
                "TRACKERS_TO_EVAL": [results.name],
                "TRACKER_SUB_FOLDER": "",
                "SKIP_SPLIT_FOL": True,
                "SEQ_INFO": dict.fromkeys(names),
                "BENCHMARK": "MOT20" if names[0].startswith("MOT20") else "MOT17",
            }
        )
        metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
    found = {}
    for name in names:
        data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data(results.name, name), "pedestrian")
        found[name] = [metric.eval_sequence(data) for metric in metrics]
    found["combined"] = [
        metric.combine_sequences({name: found[name][index] for name in names}) for index, metric in enumerate(metrics)
    ]
    return {name: _usual_names(*parts) for name, parts in found.items()}


def _usual_names(hota: dict[str, Any], clear: dict[str, Any], identity: dict[str, Any]) -> dict[str, float]:
    shares = {key: hota[key].mean() for key in ("HOTA", "DetA", "AssA")}
    shares |= {"MOTA": clear["MOTA"], "IDF1": identity["IDF1"]}
    counts = {"FP": int(clear["CLR_FP"]), "FN": int(clear["CLR_FN"]), "IDsw": int(clear["IDSW"])}
    return {key: 100 * float(share) for key, share in shares.items()} | counts


def largest_difference(ours: dict[str, Any], theirs: Figures) -> float:
    """`ours` is what `edgetrack eval --json` writes."""
    flat = ours["sequences"] | {"combined": ours["combined"]}
    return max(abs(flat[name][key] - figure) for name, figures in theirs.items() for key, figure in figures.items())


def cpu_seconds(*arguments: object) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | ONE_THREAD)
    return spent() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--trackeval-json", type=Path, help="only run TrackEval, and write its figures here")
    args = parser.parse_args()
    folders = args.suite.resolve(), args.results.resolve()
    if args.trackeval_json:
        args.trackeval_json.write_text(json.dumps(trackeval_figures(*folders)))
        return
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours.json"), Path(scratch, "theirs.json")
        commands = (
            ["-m", "edgetrack", "eval", *folders, "--json", ours],
            [__file__, *folders, "--trackeval-json", theirs],
        )
        # The two take turns, so that a busy machine slows both alike.
        times = [[cpu_seconds(*command) for command in commands] for _ in range(args.repeats)]
        difference = largest_difference(json.loads(ours.read_text()), json.loads(theirs.read_text()))
    our_time, their_time = map(statistics.median, zip(*times, strict=True))
    print(
        f"{args.suite.name}: edgetrack {our_time:.2f} s, TrackEval {their_time:.2f} s, "
        f"{their_time / our_time:.1f}x; largest difference {difference:.1g}"
    )
    sys.exit(difference > TOLERANCE)


if __name__ == "__main__":
    main()
