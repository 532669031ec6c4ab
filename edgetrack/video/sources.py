"""Open whatever the user named."""

from pathlib import Path

from edgetrack.errors import EdgetrackError
from edgetrack.video.containers import MAX_SIDE
from edgetrack.video.file import VideoFile
from edgetrack.video.folder import MAX_FPS, MIN_FPS, FrameFolder

Source = VideoFile | FrameFolder


def open_source(path: Path, fps: float | None = None) -> Source:
    if not path.exists():
        raise EdgetrackError(f"{path} does not exist.\nName a video file or a folder of frames.")
    source = FrameFolder(path, fps) if path.is_dir() else VideoFile(path, fps)
    if max(source.size) > MAX_SIDE:
        raise EdgetrackError(f"{path} has a side of {max(source.size)} pixels.\nScale it to {MAX_SIDE} or less.")
    if not MIN_FPS <= source.fps <= MAX_FPS:
        raise EdgetrackError(f"{path} claims {source.fps:g} frames a second.\nPass its real rate with --fps.")
    return source
