"""The two small networks that the tracker consults, and the file that holds them."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

WEIGHTS = Path(__file__).with_name("weights.npz")

Array = Any  # NumPy's when tracking, PyTorch's when fitting. An `xp` argument is the library to go with it


def constant(value: Any) -> np.ndarray:
    """NumPy takes nearly twice as long over a small array when the other operand is a Python number."""
    return np.array(value, np.float32)


ZERO, HALF, ONE = constant(0), constant(0.5), constant(1)


class Networks(NamedTuple):
    """Weight matrices [out, in], first layer first."""

    motion: list[Array]
    pairs: list[Array]


def forward(layers: list[Array], inputs: Array, xp: Any) -> Array:
    """A perceptron over the columns of `inputs`."""
    product = np.ndarray.dot if xp is np else xp.mm
    for weights in layers[:-1]:
        inputs = product(weights, inputs)
        inputs = inputs + abs(inputs)  # twice a ReLU, and quicker than `maximum` on small arrays
    return product(layers[-1], inputs)


def squash(values: Array, xp: Any) -> tuple[Array, Array]:
    """The values, and their sizes, brought within 1."""
    sizes = abs(values)
    scale = sizes + xp.asarray(ONE)
    return values / scale, sizes / scale


@cache
def load(path: Path = WEIGHTS) -> Networks:
    with np.load(path) as stored:
        return Networks(*([stored[key] for key in sorted(stored) if key.startswith(name)] for name in Networks._fields))


def save(networks: Networks, path: Path) -> None:
    np.savez(path, **{f"{name}.{k}": layer for name, net in networks._asdict().items() for k, layer in enumerate(net)})
