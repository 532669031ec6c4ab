"""A few pictures that stand for much footage."""

from collections.abc import Iterator, Sequence

import av
import numpy as np

from edgetrack.video.containers import video_streams
from edgetrack.video.file import VideoFile
from edgetrack.video.picture import Orientation, Picture
from edgetrack.video.sources import Source

SEEK_FROM = 300  # frames between samples, from which a seek to a key frame beats decoding them all


def spread_pictures(sources: Sequence[Source], count: int) -> Iterator[Picture]:
    """About `count` pictures, evenly spaced in each source. Sources share equally, as far as their lengths allow."""
    counted = [(source.length or sum(1 for _ in source.pictures()), source) for source in sources]
    for done, (length, source) in enumerate(sorted(counted, key=lambda pair: pair[0])):
        share = min(max(count // (len(sources) - done), 1), length)
        count -= share
        places = ((np.arange(share) + 0.5) * length / share).astype(int).tolist()
        if not isinstance(source, VideoFile):
            yield from map(source.picture, places)
        elif source.length and length / share >= SEEK_FROM:
            yield from key_frames(source, [place / source.own_rate for place in places])
        else:
            wanted = set(places)
            yield from (picture for index, picture in enumerate(source.pictures()) if index in wanted)


def key_frames(video: VideoFile, times: list[float]) -> Iterator[Picture]:
    with video.open() as container:
        for time in times:
            try:
                container.seek((container.start_time or 0) + round(time * av.time_base))
                frame = next(container.decode(video_streams(container)[0]))
            except (av.FFmpegError, StopIteration):
                continue  # a damaged stretch; the other samples serve
            yield Picture(frame, round(time * video.own_rate) + 1, time, Orientation.of(frame))
