"""Tell what kind of data each path holds, and read it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from edgetrack.errors import EdgetrackError
from edgetrack.evaluation.suite import TRUTH, sequence_folders
from edgetrack.training.data.coco import read_coco
from edgetrack.training.data.labels import Source
from edgetrack.training.data.mot import read_sequence
from edgetrack.training.data.yolo import read_yolo
from edgetrack.video.folder import read_image

CURE = "Name MOTChallenge sequences, a COCO .json file, a YOLO .yaml file, or a folder that holds one of these."
COCO_FILES = ("annotations/instances_*.json", "*/_annotations.coco.json", "*.json", "annotations/*.json")
IMAGE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")  # decoding every picture would take too long
PART = re.compile(r"(?<![a-z])(val|valid|validation|test)(?![a-z])")


def read_sources(paths: Iterable[Path], cache: Path) -> list[Source]:
    sources = [source for path in paths for source in sources_in(path, cache)]
    for picture in (picture for source in sources for picture in source.pictures):
        with picture.open("rb") as file:
            if not file.read(8).startswith(IMAGE_SIGNATURES):
                read_image(picture)  # names the file, unless it is an image of a rarer kind
    return sources


def sources_in(path: Path, cache: Path) -> list[Source]:
    if not path.exists():
        raise EdgetrackError(f"{path} does not exist.\n{CURE}")
    if path.is_file() and path.suffix.lower() == ".json":
        return [read_coco(path)]
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        return read_yolo(path)
    if (path / TRUTH).exists() or any(path.glob(f"*/{TRUTH}")):
        return [read_sequence(folder, cache) for folder in sequence_folders(path)]
    if settings := sorted([*path.glob("[!.]*.yaml"), *path.glob("[!.]*.yml")]):
        if len(settings) > 1:
            raise EdgetrackError(f"{path} holds {settings[0].name} and {settings[1].name}.\nName the one to use.")
        return read_yolo(settings[0])
    for pattern in COCO_FILES:
        if files := sorted(file for file in path.glob(pattern) if not file.name.startswith(".")):
            parts = {file: PART.search(str(file.relative_to(path)).lower()) for file in files}
            return [
                replace(read_coco(file), for_validation=bool(part))
                for file, part in parts.items()
                if not (part and part[0] == "test")
            ]
    raise EdgetrackError(f"{path} holds no labels.\n{CURE}")
