"""A MOTChallenge sequence: `gt/gt.txt`, and frames or a video."""

import logging
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation.box_file import BoxFile
from edgetrack.evaluation.labelled import CLASS, FLAG, PEDESTRIAN, VISIBILITY
from edgetrack.evaluation.suite import TRUTH, footage_of
from edgetrack.evaluation.track_files import truth_rows
from edgetrack.files import replacing, sha256
from edgetrack.training.data.labels import IGNORED, Labels, Source, read_names
from edgetrack.video.file import VideoFile
from edgetrack.video.folder import FrameFolder
from edgetrack.video.sources import open_source

log = logging.getLogger("edgetrack")

NAMES = "gt/labels.txt"  # as CVAT writes it; the first line is class 1
# Riders, people who sit, and crowds. Posters and reflections are left out, and so are learnt as background.
UNSCORED_PEOPLE = (PEDESTRIAN, 2, 7, 13)
LONGEST_SIDE = 1920


def read_sequence(folder: Path, cache: Path) -> Source:
    file = BoxFile(folder / TRUTH)
    names = read_names(folder / NAMES) if (folder / NAMES).is_file() else None
    truth = truth_rows(file, class_count=len(names) if names else None)
    if not len(truth):
        raise EdgetrackError(f"{folder / TRUTH} holds no boxes.\nLabel the sequence, or leave it out.")
    smaller = truth[:, 4:6].min(1)
    file.table.require(smaller > 0, smaller, "the box has a side of {}", "Give each box a width and a height.")
    footage = open_source(footage_of(folder))
    frames = unpacked(footage, cache) if isinstance(footage, VideoFile) else numbered(footage)
    cure = "Put the frame back, or remove its labels."
    file.table.require(np.isin(truth[:, 0], list(frames)), truth[:, 0], "frame {} is missing from the footage", cure)

    # Often only a stretch is labelled, and the objects in the rest must not be learnt as background.
    labelled = np.unique(truth[:, 0])
    first, last = labelled[0], labelled[-1]
    frames = {number: frame for number, frame in frames.items() if first <= number <= last}
    if 2 * len(labelled) < len(frames):
        log.warning(f"{file.table.path}: {len(frames) - len(labelled)} frames have no box, and are taken to be empty.")

    scored = truth[:, FLAG] != 0
    if names:
        classes = np.where(scored, truth[:, CLASS] - 1, IGNORED)
    else:
        kept = np.isin(truth[:, CLASS], UNSCORED_PEOPLE)
        truth, classes = truth[kept], np.where(scored & (truth[:, CLASS] == PEDESTRIAN), 0, IGNORED)[kept]
    boxes = np.hstack([truth[:, 2:4], truth[:, 2:4] + truth[:, 4:6]]) / np.tile(footage.size, 2)
    visible = truth[:, VISIBILITY]
    if len(visible) and visible.max() <= 0:  # a filler
        visible = np.ones(len(truth))
    order = truth[:, 0].argsort(kind="stable")
    rows_by_frame = np.split(order, truth[order, 0].searchsorted(list(frames)[1:]))
    labels = [Labels(boxes[rows], truth[rows, 1], classes[rows].astype(int), visible[rows]) for rows in rows_by_frame]
    return Source(folder.resolve().name, names or ["person"], list(frames.values()), labels, footage.fps)


def numbered(folder: FrameFolder) -> dict[int, Path]:
    """Files named by number keep it, so that one that is missing cannot shift the labels of the rest."""
    if not all(file.stem.isdecimal() for file in folder.files):
        return dict(enumerate(folder.files, 1))
    from_zero = int(folder.files[0].stem) == 0
    return {int(file.stem) + from_zero: file for file in folder.files}


def unpacked(video: VideoFile, cache: Path) -> dict[int, Path]:
    """Training reads frames at random, which a video cannot give quickly."""
    folder = cache / "frames" / sha256(video.path)[:16]
    if not (folder / "whole").exists():
        log.info(f"Unpacking {video.path}.")
        folder.mkdir(parents=True, exist_ok=True)
        shrink = min(LONGEST_SIDE / max(video.size), 1)
        size = round(video.size[0] * shrink), round(video.size[1] * shrink)
        with closing(video.pictures()) as pictures:
            for picture in pictures:
                with replacing(folder / f"{picture.number}.jpg") as draft:
                    draft.write_bytes(cv2.imencode(".jpg", picture.converted(size, "bgr24"))[1].tobytes())
        (folder / "whole").touch()
    return dict(sorted((int(file.stem), file) for file in folder.glob("*.jpg") if file.stem.isdecimal()))
