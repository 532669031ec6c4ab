"""Decode in software, through FFmpeg."""

from collections.abc import Generator
from contextlib import suppress

import av
from av.video.reformatter import VideoReformatter

from edgetrack.video.live.child.feed import Feed
from edgetrack.video.live.messages import Layout

Decoded = tuple[Layout, list[memoryview]]  # the planes last until the next frame is asked for
Frames = Generator[Decoded, None, None]

BT709, FULL_RANGE = 1, 2  # FFmpeg's numbers


def decoded_by_ffmpeg(feed: Feed) -> Frames:
    codec, converter = feed.stream.codec_context, VideoReformatter()
    codec.thread_type = "SLICE"  # threads that each take a frame would each add a frame's delay
    for packet in feed.packets():
        frames = []
        with suppress(av.FFmpegError):  # damage heals at the next key frame
            frames = codec.decode(packet)
        for frame in frames:
            if frame.format.name not in ("yuv420p", "yuvj420p"):
                frame = converter.reformat(frame, format="yuvj420p" if frame.color_range == FULL_RANGE else "yuv420p")
            size, strides = (frame.width, frame.height), tuple(plane.line_size for plane in frame.planes)
            full_range = frame.color_range == FULL_RANGE or frame.format.name == "yuvj420p"
            layout = Layout(size, size, strides, frame.colorspace == BT709, full_range)
            yield layout, [memoryview(plane) for plane in frame.planes]
