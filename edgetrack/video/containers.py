"""What opening a file and opening a stream have in common."""

from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

MAX_SIDE = 8192
TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would "play" a text file
# Before PyAV 19, which needs a newer Python than JetPack's, a title that is not UTF-8 is an error by default.
ANY_TITLE: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


def video_streams(container: InputContainer) -> list[VideoStream]:
    return [
        stream
        for stream in container.streams.video
        if stream.codec_context
        and stream.codec_context.name not in TEXT_CODECS
        and not stream.disposition & av.stream.Disposition.attached_pic  # cover art
    ]
