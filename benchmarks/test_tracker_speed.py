"""The time of one `Tracker.update`, on a synthetic street: pytest benchmarks/test_tracker_speed.py"""

import numpy as np
import pytest

from edgetrack.tracking import Tracker
from edgetrack.video.patches import describe
from tests.tracking.crowds import street

WARM_UP = 30


@pytest.mark.parametrize("appearance", [False, True], ids=["boxes", "features"])
@pytest.mark.parametrize("walkers", [5, 25, 100, 800])
def test_update(benchmark, walkers, appearance):
    tracker, shots = Tracker(), street(walkers)
    remaining = iter(shots)

    def update():
        shot = next(remaining)
        return tracker.update(shot.boxes, shot.scores, features=shot.features if appearance else None)

    tracks = benchmark.pedantic(update, warmup_rounds=WARM_UP, rounds=len(shots) - WARM_UP)
    assert len(tracks) > walkers / 2


def test_describe_20_patches(benchmark):
    image = np.random.default_rng(0).integers(0, 256, (416, 768, 3), np.uint8)
    benchmark(describe, image, street(20)[0].truth * 0.45)
