"""A model's compiled graphs: the detector's plan, then the track decoder's if it has one."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edgetrack.runtime.engine import Backend, Engine
from edgetrack.runtime.settings import Precision
from edgetrack.runtime.track_queries import PairedEngine

if TYPE_CHECKING:
    import onnx

# To a processor this means no bfloat16, which has too few digits for boxes. TensorRT reads precision from the graph.
TRACK_PRECISION: Precision = "fp32"


class Plans(NamedTuple):
    whole: np.ndarray  # bytes
    second: int  # where the second plan starts; 0 if there is none

    @classmethod
    def build(
        cls,
        backend: Backend,
        detector: "onnx.ModelProto",
        track_decoder: "onnx.ModelProto | None",
        precision: Precision,
        folder: Path,
    ) -> "Plans":
        first = backend.build(detector, precision, folder)
        second = backend.build(track_decoder, TRACK_PRECISION, folder) if track_decoder else b""
        whole = np.concatenate([np.frombuffer(plan, np.uint8) for plan in (first, second)])
        return cls(whole, len(first) if second else 0)

    def load(self, backend: Backend, precision: Precision) -> Engine:
        if not self.second:
            return backend.load(self.whole, precision)
        detector = backend.load(self.whole[: self.second], precision)
        try:
            return PairedEngine(detector, backend.load(self.whole[self.second :].copy(), TRACK_PRECISION))  # aligned
        except BaseException:
            detector.close()
            raise
