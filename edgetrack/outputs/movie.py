"""Annotated H.264 that a browser plays: 4:2:0, even sides, and the index at the front."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.video.reformatter import VideoReformatter

from edgetrack.frame import Frame
from edgetrack.outputs.drawing import Annotator
from edgetrack.video.sources import Source

TICK = Fraction(1, 90_000)
LONGEST_STILL = 60  # seconds; MP4 cannot hold a gap of hours
BT601 = 6  # FFmpeg's number for the matrix that converts the RGB; left unstated, players guess another for HD


class MovieWriter:
    def __init__(self, path: Path, source: Source) -> None:
        self.container = av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"})
        rate = Fraction(source.fps).limit_denominator(1001)
        self.stream = self.container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"})
        codec = self.stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in source.size)
        codec.pix_fmt, codec.time_base, codec.colorspace = "yuv420p", TICK, BT601
        if source.pixel_shape:
            codec.sample_aspect_ratio = source.pixel_shape
        self.annotator, self.converter = Annotator(), VideoReformatter()
        self.last_tick, self.skipped = -1, 0

    def write(self, frame: Frame) -> None:
        image = self.annotator.draw(frame)
        below, beside = image.shape[0] % 2, image.shape[1] % 2
        if below or beside:
            image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        picture = self.converter.reformat(av.VideoFrame.from_ndarray(image, "rgb24"), format="yuv420p")
        self.skipped = max(self.skipped, round((frame.time - LONGEST_STILL) / TICK) - self.last_tick)
        self.last_tick = max(round(frame.time / TICK) - self.skipped, self.last_tick + 1)
        picture.pts, picture.time_base = self.last_tick, TICK
        self.container.mux(self.stream.encode(picture))

    def close(self) -> None:
        with self.container:
            self.container.mux(self.stream.encode(None))
