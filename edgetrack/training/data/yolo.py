"""Stills with YOLO's labels: a YAML file of classes, and a text file for each image."""

import logging
import math
from pathlib import Path

import yaml

from edgetrack.errors import EdgetrackError
from edgetrack.training.data.labels import Labels, Source, checked_classes, read_text
from edgetrack.video.folder import IMAGE_SUFFIXES

log = logging.getLogger("edgetrack")

MAX_BYTES = 1 << 20
SLACK = 0.05  # labelling tools let boxes pass the edge a little
LINE = "Each line is a class number, then centre x, centre y, width and height from 0 to 1."


def read_yolo(path: Path) -> list[Source]:
    """The `train` part, and the `val` part if there is one."""
    if path.stat().st_size > MAX_BYTES:
        raise EdgetrackError(f"{path} is larger than {MAX_BYTES >> 20} MB.\nName the data set's YAML file.")
    try:
        # As text throughout, or a class called "no" would be read as false.
        settings = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise EdgetrackError(f"{path}{place}: {getattr(error, 'problem', 'not YAML')}.\nMend it.") from error
    if not isinstance(settings, dict) or not settings.get("train") or not settings.get("names"):
        raise EdgetrackError(f"{path} lacks `train` or `names`.\nName the training images and the classes in it.")
    if "kpt_shape" in settings:
        raise EdgetrackError(f"{path} is a data set of poses.\nExport it again with boxes alone.")
    classes = class_names(settings["names"], path)
    sources = []
    for part in ("train", "val"):
        entries = settings.get(part) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            pictures, labels = read_part(located(path, str(settings.get("path", "")), str(entry)), len(classes))
            name = f"{path.resolve().parent.name} {part}"
            sources.append(Source(name, classes, pictures, labels, for_validation=part == "val"))
    return sources


def class_names(names: object, path: Path) -> list[str]:
    if isinstance(names, dict) and set(names) == set(map(str, range(len(names)))):
        names = [names[str(number)] for number in range(len(names))]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise EdgetrackError(f"{path} has `names` with gaps or nested parts.\nList the classes, or number them from 0.")
    return checked_classes(names, path)


def located(path: Path, root: str, entry: str) -> Path:
    """Exports often hold another machine's `path`, or a `../` that is meant from inside the folder."""
    entry = entry.replace("\\", "/")
    for place in (path.parent / root / entry, path.parent / entry, path.parent / entry.removeprefix("../")):
        if place.exists():
            return place.absolute()
    raise EdgetrackError(f"{path} names {entry}, which does not exist.\nGive the images' folder, from that file.")


def read_part(place: Path, classes: int) -> tuple[list[Path], list[Labels]]:
    """`place` is a folder of images, or a list of them."""
    if place.is_dir():
        files = sorted(file for file in place.rglob("*") if not file.name.startswith("."))
        pictures = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
        wanted = set(map(label_file, pictures))
        folder = label_file(place / "image").parent
        absent = sorted(set(folder.rglob("[!.]*.txt")) - wanted - {folder / "classes.txt"})
    else:
        listed = [place.parent / line.strip() for line in read_text(place).splitlines() if line.strip()]
        pictures, absent = [file for file in listed if file.is_file()], [file for file in listed if not file.is_file()]
    if absent:
        log.warning(f"{len(absent)} labels have no image, and are left out. The first is {absent[0]}.")
    if not any(label_file(picture).is_file() for picture in pictures):
        raise EdgetrackError(f"{place} has no labelled image.\nKeep labels in `labels`, beside the folder `images`.")
    return pictures, [read_labels(label_file(picture), classes) for picture in pictures]


def label_file(picture: Path) -> Path:
    for parent in picture.parents:
        if parent.name == "images":
            return (parent.with_name("labels") / picture.relative_to(parent)).with_suffix(".txt")
    return picture.with_suffix(".txt")


def read_labels(path: Path, classes: int) -> Labels:
    """An image with no label file has no objects."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines() if path.is_file() else [], 1):
        try:
            rows += [row_of(line, classes)] if line.strip() else []
        except ValueError as error:
            raise EdgetrackError(f"{path}, line {number}: {error}.\n{LINE}") from error
    return Labels.of_still(rows)


def row_of(line: str, classes: int) -> list[float]:
    kind, *numbers = map(float, line.split())
    if kind not in range(classes):
        raise ValueError(f"class {kind:g} is not from 0 to {classes - 1}")
    if not all(math.isfinite(number) and -SLACK <= number <= 1 + SLACK for number in numbers):
        raise ValueError("a coordinate is not from 0 to 1")
    if len(numbers) >= 6 and len(numbers) % 2 == 0:  # an outline
        return [min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2]), kind]
    if len(numbers) != 4:
        raise ValueError(f"there are {len(numbers) + 1} numbers")
    x, y, width, height = numbers
    if min(width, height) <= 0:
        raise ValueError("the box has no size")
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2, kind]
