"""The time of one `Counter.count`, with four lines and two zones: pytest benchmarks/test_counting_speed.py"""

import itertools

import numpy as np
import pytest

from edgetrack.analytics import Counter
from edgetrack.tracking import Tracks

LINES = ["a=960,0,960,2160", "b=2880,0,2880,2160", "c=0,720,3840,720", "d=0,1440,3840,1440"]
ZONES = ["e=200,200,1800,300,1700,1900,300,1800", "f=2000,200,3600,200,3000,1000,3600,1900,2000,1900"]


@pytest.mark.parametrize("objects", [10, 100, 1000])
def test_count(benchmark, objects):
    random = np.random.default_rng(0)
    centres, phases = random.uniform((300, 300), (3500, 1800), (objects, 2)), random.uniform(0, 7, (objects, 2))
    ids, counter, times = np.arange(objects), Counter(LINES, ZONES, size=(3840, 2160)), itertools.count(0, 1 / 30)

    def next_frame():
        time = next(times)
        corners = centres + 200 * np.sin(phases + time / 2)
        return (Tracks(ids, np.c_[corners, corners + np.array([30, 80])], np.ones(objects), ids % 2, ids), time), {}

    benchmark.pedantic(counter.count, setup=next_frame, rounds=600)
    assert any(standing.counts for standing in counter.standings())
