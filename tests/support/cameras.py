"""Ways to watch a `Camera` that hold on a loaded machine."""

import time

import numpy as np

PATIENCE = 60


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def next_picture(camera, wanted=lambda picture: True):
    return wait_for(lambda: (picture := camera.read(1)) and wanted(picture) and picture)


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()
