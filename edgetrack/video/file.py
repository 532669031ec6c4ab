"""A video file as a source of pictures."""

from collections.abc import Generator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from edgetrack.errors import EdgetrackError
from edgetrack.video.containers import ANY_TITLE, video_streams
from edgetrack.video.decoding import Decoding
from edgetrack.video.picture import Orientation, Picture

NOMINAL_RATE_FORMATS = ("avi", "h264", "hevc")  # their average rate is a default or a clock, not the frames'
RESTART = 1.0  # seconds by which a timestamp must fall back to mean that the recorder's clock began again


class VideoFile:
    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self.files, self.retimed = path, [path], fps is not None
        with self.open() as container:
            stream = video_streams(container)[0]
            nominal = container.format.name in NOMINAL_RATE_FORMATS
            own_rate = float((nominal and stream.guessed_rate) or stream.average_rate or stream.guessed_rate or 25)
            self.fps = fps or own_rate
            seconds = (container.duration or 0) / av.time_base
            self.length = (not nominal and stream.frames) or round(seconds * own_rate) or None
            self.own_rate, shape = own_rate, stream.sample_aspect_ratio
        with closing(self.pictures()) as pictures:
            first = next(pictures)
        self.size = first.size
        self.pixel_shape = Fraction(*first.turned((shape.numerator, shape.denominator))) if shape else None

    def open(self) -> InputContainer:
        if not self.path.is_file():
            raise EdgetrackError(f"{self.path} is a pipe or a device.\nSave the video to a file first.")
        if self.path.stat().st_size == 0:
            raise EdgetrackError(f"{self.path} is empty.\nCopy or record it again.")
        try:
            container = av.open(str(self.path.resolve()), **ANY_TITLE)
        except av.FFmpegError as error:
            raise EdgetrackError(
                f"{self.path} is not a video, or was cut off before its index was written ({error.strerror}).\n"
                "Check that it plays, and copy it again if not."
            ) from error
        if not video_streams(container):
            container.close()
            raise EdgetrackError(
                f"{self.path} holds no video that can be decoded.\nName a video or a folder of frames."
            )
        return container

    def pictures(self) -> Generator[Picture, None, None]:
        """Every frame; then, if the file is cut off, an error."""
        number, time, offset, orientation = 0, -1 / self.own_rate, None, None
        with self.open() as container:
            decoding = Decoding(self.path, container, video_streams(container)[0], self.own_rate)
            for frame, stamp in decoding.frames():
                last, time = time, time + 1 / self.own_rate
                if stamp is not None:
                    if offset is None or stamp + offset < last - RESTART:
                        offset = time - stamp
                    if stamp + offset > last:
                        time = stamp + offset
                # Frames lost to damage use up their numbers, so that the rest still match labels and detections.
                number += max(round((time - last) * self.own_rate), 1) if decoding.damaged else 1
                orientation = orientation or Orientation.of(frame)
                yield Picture(frame, number, (number - 1) / self.fps if self.retimed else round(time, 9), orientation)
