"""Annotated H.264 that a browser plays: 4:2:0, even sides, and an index at the front or in every second."""

from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import av
import cv2
from av.video.reformatter import VideoReformatter

from edgetrack.frame import Frame
from edgetrack.outputs.drawing import Annotator
from edgetrack.runtime.settings import Size

if TYPE_CHECKING:
    from edgetrack.analytics import Counter

TICK = Fraction(1, 90_000)
LONGEST_STILL = 60  # seconds; MP4 cannot hold a gap of hours
BT601 = 6  # FFmpeg's number for the matrix that converts the RGB; left unstated, players guess another for HD
ENCODER = {"preset": "superfast", "crf": "23"}
WHOLE = {"movflags": "+faststart"}
# Each fragment carries its own index, so a file that a power cut ends still plays.
FRAGMENTED = {"movflags": "+empty_moov+default_base_moof", "frag_duration": "1000000", "flush_packets": "1"}
LIVE_ENCODER = ENCODER | {"preset": "ultrafast", "tune": "zerolatency", "g": "60"}


class Film(NamedTuple):
    size: Size
    fps: float
    pixel_shape: Fraction | None = None


class MovieWriter:
    def __init__(self, path: Path, source: Film, counter: "Counter | None" = None, live: bool = False) -> None:
        self.container = av.open(str(path), "w", format="mp4", options=FRAGMENTED if live else WHOLE)
        rate = Fraction(source.fps).limit_denominator(1001)
        self.stream = self.container.add_stream("libx264", rate, LIVE_ENCODER if live else ENCODER)
        codec = self.stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in source.size)
        codec.pix_fmt, codec.time_base, codec.colorspace = "yuv420p", TICK, BT601
        if source.pixel_shape:
            codec.sample_aspect_ratio = source.pixel_shape
        self.annotator, self.converter = Annotator(counter), VideoReformatter()
        self.last_tick, self.skipped = -1, 0

    def write(self, frame: Frame) -> None:
        image = self.annotator.draw(frame)
        below, beside = image.shape[0] % 2, image.shape[1] % 2
        if below or beside:
            image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        picture = self.converter.reformat(av.VideoFrame.from_ndarray(image, "rgb24"), format="yuv420p")
        if self.last_tick < 0:
            self.skipped = round(frame.time / TICK)
        self.skipped = max(self.skipped, round((frame.time - LONGEST_STILL) / TICK) - self.last_tick)
        self.last_tick = max(round(frame.time / TICK) - self.skipped, self.last_tick + 1)
        picture.pts, picture.time_base = self.last_tick, TICK
        self.container.mux(self.stream.encode(picture))

    def flush(self) -> None:
        """Each fragment goes out by itself."""

    def close(self) -> None:
        with self.container:
            self.container.mux(self.stream.encode(None))
