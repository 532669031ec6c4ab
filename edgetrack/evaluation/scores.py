"""The metrics, as counts that add up over sequences."""

from dataclasses import dataclass, field, fields

import numpy as np

from edgetrack.evaluation.hota import THRESHOLDS


def _per_threshold() -> np.ndarray:
    return np.zeros(len(THRESHOLDS))


@dataclass(frozen=True, eq=False)
class Scores:
    """`hota`, `deta`, `assa`, `mota` and `idf1` are in percent. `a + b` combines two sequences, as TrackEval does."""

    objects: int = 0  # scored truth boxes
    fp: int = 0
    fn: int = 0
    idsw: int = 0
    identity_hits: int = 0
    identity_errors: int = 0
    hota_hits: np.ndarray = field(default_factory=_per_threshold, repr=False)
    hota_errors: np.ndarray = field(default_factory=_per_threshold, repr=False)
    hota_association: np.ndarray = field(default_factory=_per_threshold, repr=False)  # summed over the hits

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(*(getattr(self, count.name) + getattr(other, count.name) for count in fields(self)))

    @property
    def hota(self) -> float:
        return _percent(np.sqrt(self._detection() * self._association()))

    @property
    def deta(self) -> float:
        return _percent(self._detection())

    @property
    def assa(self) -> float:
        return _percent(self._association())

    @property
    def mota(self) -> float:
        return 100 * (1 - (self.fp + self.fn + self.idsw) / self.objects) if self.objects else 0.0

    @property
    def idf1(self) -> float:
        return 200 * self.identity_hits / max(2 * self.identity_hits + self.identity_errors, 1)

    def as_dict(self) -> dict[str, float]:
        """The eight figures under their usual names."""
        percents = {"HOTA": self.hota, "DetA": self.deta, "AssA": self.assa, "MOTA": self.mota, "IDF1": self.idf1}
        return percents | {"FP": self.fp, "FN": self.fn, "IDsw": self.idsw}

    def _detection(self) -> np.ndarray:
        return self.hota_hits / np.maximum(self.hota_hits + self.hota_errors, 1)

    def _association(self) -> np.ndarray:
        return self.hota_association / np.maximum(self.hota_hits, 1)


def _percent(shares: np.ndarray) -> float:
    return 100 * float(shares.mean())
