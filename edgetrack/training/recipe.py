"""All that decides a run's result, apart from its data. No heavy imports: the command line reads its defaults here."""

import math
import re
from dataclasses import dataclass

from edgetrack.errors import EdgetrackError
from edgetrack.runtime.settings import Size

LIMITS = {"steps": (1, 10**7), "batch": (1, 1024), "clips": (1, 10**7), "seed": (0, 2**32 - 1), "rate": (1e-9, 1e9)}


@dataclass(frozen=True)
class Recipe:
    steps: int = 1000
    batch: int = 4  # clips, over all processes
    clips: int | None = None  # how many different ones are drawn; by default, see `Trainer`
    size: Size = (640, 384)
    rate: float = 2e-3
    loss_weights: tuple[float, float, float] = (1, 2, 2)
    reweight: bool = True
    multiscale: bool = True
    unfreeze: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise EdgetrackError(f"--{name} cannot be {value}.\nChoose from {low} to {high}.")


def parse_loss_weights(text: str) -> tuple[float, float, float]:
    try:
        detection, identity, trajectory = weights = [float(part) for part in re.split(r"[,;:\s]+", text.strip())]
        if detection > 0 and all(0 <= weight < math.inf for weight in weights):
            return detection, identity, trajectory
    except ValueError:
        pass
    raise EdgetrackError(
        f"--loss-weights cannot be {text!r}.\n"
        "Give three numbers, for detection, identity and trajectory, such as 1,2,2. The first must be above 0."
    )
