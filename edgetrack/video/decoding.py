"""One pass through a video, which tells a whole file from a damaged or cut-off one."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edgetrack.errors import EdgetrackError

log = logging.getLogger("edgetrack")

TRANSPORT_PACKET_SIZES = (188, 192, 204)
SLACK_FRAMES, SLACK_SECONDS = 2.5, 0.5  # how far short of the video's, or the whole file's, stated end is still whole


class Decoding:
    def __init__(self, path: Path, container: InputContainer, stream: VideoStream, fps: float) -> None:
        self.path, self.container, self.stream, self.fps = path, container, stream, fps
        self.is_avi = container.format.name == "avi"
        self.file_end = (container.duration or 0) / av.time_base
        self.own_end = self.stated_video_end()
        self.damaged = False

    def stated_video_end(self) -> float | None:
        if self.is_avi and self.stream.time_base:  # FFmpeg shortens a cut AVI's duration to match
            return float(self.stream.frames * self.stream.time_base)
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", self.stream.metadata.get("DURATION", "")):  # Matroska
            seconds = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
            return min(seconds, self.file_end)
        return None

    def frames(self) -> Iterator[tuple[av.VideoFrame, float | None]]:
        """Each frame, with its timestamp in seconds."""
        packets = frames = 0
        video_reached = file_reached = 0.0
        ends_badly = in_fields = False
        try:
            for packet in self.container.demux():
                ticks = packet.dts if packet.pts is None else packet.pts
                end = 0.0 if ticks is None else float((ticks + (packet.duration or 0)) * packet.time_base)
                file_reached = max(file_reached, end)
                if packet.stream is not self.stream or (not packet.size and ticks is not None):
                    continue
                video_reached = max(video_reached, end)
                if packet.size:
                    packets, ends_badly = packets + (not packet.is_discard), packet.is_corrupt
                try:
                    for frame in self.stream.decode(packet):
                        frames, in_fields = frames + 1, frame.interlaced_frame
                        yield frame, self.stamp_of(frame)
                except av.FFmpegError:
                    self.damaged = ends_badly = True
        except (av.FFmpegError, IndexError):  # PyAV raises the second for a stream that appears in mid-file
            ends_badly = True
        if not frames:
            raise EdgetrackError(f"{self.path} has no frame that can be decoded.\nCopy or record it again.")
        if ends_badly or self.falls_short(video_reached, file_reached):
            raise EdgetrackError(f"{self.path} is cut off after frame {frames}.\nCopy it again to get the rest.")
        if frames < packets and (self.damaged or not in_fields):  # an interlaced frame may take two packets
            log.warning(f"{self.path} is damaged: {packets - frames} or more frames could not be decoded.")

    def stamp_of(self, frame: av.VideoFrame) -> float | None:
        if self.is_avi:  # it stores only the order of decoding
            return None if frame.dts is None or not self.stream.time_base else float(frame.dts * self.stream.time_base)
        return frame.time

    def falls_short(self, video_reached: float, file_reached: float) -> bool:
        if self.container.format.name == "mpegts":  # it states no length
            return all(self.path.stat().st_size % size for size in TRANSPORT_PACKET_SIZES)
        if self.own_end is not None:
            return video_reached < self.own_end - SLACK_FRAMES / self.fps
        return file_reached < self.file_end - max(SLACK_SECONDS, SLACK_FRAMES / self.fps)
