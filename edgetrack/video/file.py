"""A video file as a source of pictures."""

import logging
from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from edgetrack.errors import EdgetrackError
from edgetrack.video.picture import Picture

log = logging.getLogger("edgetrack")

TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would "play" a text file
# Before PyAV 19, which needs a newer Python than JetPack's, a title that is not UTF-8 is an error by default.
ANY_TITLE: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
END_TOLERANCE = 0.5  # seconds by which an intact file's packets may fall short of its stated length


class VideoFile:
    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self.files, self.retimed = path, [path], fps is not None
        with self.open() as container:
            stream = container.streams.video[0]
            self.fps = fps or float(stream.average_rate or stream.guessed_rate or 25)
            self.length = stream.frames or round((container.duration or 0) / av.time_base * self.fps) or None
            shape = stream.sample_aspect_ratio
            self.pixel_shape = Fraction(shape.numerator, shape.denominator) if shape else None
        with closing(self.pictures()) as pictures:
            first = next(pictures)
        self.size = first.size
        if self.pixel_shape and first.turns % 2:
            self.pixel_shape = 1 / self.pixel_shape

    def open(self) -> InputContainer:
        if self.path.stat().st_size == 0:
            raise EdgetrackError(f"{self.path} is empty.\nCopy or record it again.")
        try:
            container = av.open(str(self.path.resolve()), **ANY_TITLE)
        except av.FFmpegError as error:
            raise EdgetrackError(
                f"{self.path} is not a video, or was cut off before its index was written ({error.strerror}).\n"
                "Check that it plays, and copy it again if not."
            ) from error
        streams = container.streams.video
        if not streams or not streams[0].codec_context or streams[0].codec_context.name in TEXT_CODECS:
            container.close()
            raise EdgetrackError(
                f"{self.path} holds no video that can be decoded.\nName a video or a folder of frames."
            )
        return container

    def pictures(self) -> Generator[Picture, None, None]:
        """Every frame; then, if the file is cut off, an error."""
        time, stamp = -1 / self.fps, None
        for frame in self.frames():
            step = 0 if self.retimed or frame.time is None or stamp is None else frame.time - stamp
            time += step if step > 0 else 1 / self.fps
            stamp = frame.time
            yield Picture(frame, round(time, 9), quarter_turns(frame))

    def frames(self) -> Iterator[av.VideoFrame]:
        count, damaged, reached, ends_badly = 0, 0, 0.0, False
        with self.open() as container:
            stream = container.streams.video[0]
            try:
                for packet in container.demux():
                    stamp = packet.dts if packet.pts is None else packet.pts
                    if stamp is not None:
                        reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
                    if packet.stream_index != stream.index or (not packet.size and stamp is not None):
                        continue
                    ends_badly = packet.is_corrupt if packet.size else ends_badly
                    try:
                        for frame in stream.decode(packet):
                            count += 1
                            yield frame
                    except av.InvalidDataError:
                        damaged, ends_badly = damaged + 1, True
            except av.FFmpegError:
                ends_badly = True
            stated = stated_seconds(container)
        if not count:
            raise EdgetrackError(f"{self.path} has no frame that can be decoded.\nCopy or record it again.")
        if ends_badly or reached < stated - max(END_TOLERANCE, 2 / self.fps):
            raise EdgetrackError(f"{self.path} is cut off after frame {count}.\nCopy it again to get the rest.")
        if damaged:
            log.warning(f"{self.path} has {damaged} damaged frames, which were skipped and not numbered.")


def quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def stated_seconds(container: InputContainer) -> float:
    stream = container.streams.video[0]
    if container.format.name == "avi" and stream.time_base:  # FFmpeg shortens a cut AVI's duration to match
        return float(stream.frames * stream.time_base)
    return (container.duration or 0) / av.time_base
