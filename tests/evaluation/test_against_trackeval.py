import numpy as np
import pytest

from benchmarks.eval_against_trackeval import largest_difference, trackeval_figures
from edgetrack.evaluation import evaluate
from tests.evaluation.scenes import crowd, write_sequence

pytest.importorskip("trackeval")


@pytest.mark.parametrize("benchmark_name", ["MOT17", "MOT20"])
@pytest.mark.parametrize("grid", [0.01, 1, 10, 20])
@pytest.mark.parametrize("seed", range(5))
def test_random_crowds_score_as_in_trackeval(tmp_path, seed, grid, benchmark_name):
    rng = np.random.default_rng([seed, int(100 * grid), *benchmark_name.encode()])
    sequences = {}
    for index, length in enumerate([1, 3, 15, 40]):
        name = f"{benchmark_name}-{index}"
        sequences[name] = crowd(rng, length, grid)
        write_sequence(tmp_path, name, *sequences[name], length)
    expected = trackeval_figures(tmp_path / "suite", tmp_path / "results")
    assert largest_difference(evaluate(sequences).as_dict(), expected) < 1e-6


def test_sequences_with_no_truth_or_no_results_combine_as_in_trackeval(tmp_path):
    truth, results = crowd(np.random.default_rng(0), 20, 1)
    sequences = {"both": (truth, results), "no-truth": ([], results), "no-results": (truth, []), "neither": ([], [])}
    for name, rows in sequences.items():
        write_sequence(tmp_path, name, *rows, 20)
    expected = trackeval_figures(tmp_path / "suite", tmp_path / "results")
    assert largest_difference(evaluate(sequences).as_dict(), expected) < 1e-6
