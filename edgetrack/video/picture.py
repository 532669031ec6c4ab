"""One decoded frame, converted only to the sizes and colours that are asked for."""

import threading
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import VideoReformatter

Size = tuple[int, int]  # width, height


class Scalers(threading.local):
    """Setting up a scaler costs more than using it, and one cannot be shared between threads."""

    def __init__(self) -> None:
        self.by_target: dict[tuple[str, bool], VideoReformatter] = {}


SCALERS = Scalers()


@dataclass(frozen=True)
class Picture:
    decoded: av.VideoFrame
    time: float  # seconds from the first frame
    turns: int = 0  # quarter turns anticlockwise that set it upright

    @property
    def size(self) -> Size:
        return self.turned((self.decoded.width, self.decoded.height))

    def turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.turns % 2 else size

    def rgb(self, size: Size) -> np.ndarray:
        return self.converted(size, "rgb24")

    def gray(self, size: Size) -> np.ndarray:
        return self.converted(size, "gray")

    def converted(self, size: Size, colours: str) -> np.ndarray:
        scaler = SCALERS.by_target.setdefault((colours, size == self.size), VideoReformatter())
        pixels = scaler.reformat(self.decoded, *self.turned(size), colours, interpolation="AREA").to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, self.turns))
