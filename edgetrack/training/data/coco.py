"""Stills with COCO's JSON labels."""

import json
import logging
import math
from pathlib import Path
from typing import Any

from edgetrack.errors import EdgetrackError
from edgetrack.training.data.labels import IGNORED, Labels, Source, checked_classes, read_text

log = logging.getLogger("edgetrack")

MAX_BYTES = 1 << 30
CURE = "Mend it, or export the labels again as COCO."


def read_coco(path: Path) -> Source:
    if path.stat().st_size > MAX_BYTES:
        raise EdgetrackError(f"{path} is larger than {MAX_BYTES >> 20} MB.\nSplit it.")
    text = read_text(path)
    try:
        whole = json.loads(text)
        categories = sorted(whole["categories"], key=lambda category: category["id"])
        classes = checked_classes([category["name"] for category in categories], path)
        places = {category["id"]: place for place, category in enumerate(categories)}
        images = {image["id"]: image for image in whole["images"]}
        files = {key: str(image["file_name"]).replace("\\", "/") for key, image in images.items()}
        annotations = list(whole["annotations"])
    except json.JSONDecodeError as error:
        raise EdgetrackError(f"{path}, line {error.lineno}: {error.msg}.\n{CURE}") from error
    except (KeyError, TypeError, RecursionError) as error:
        raise EdgetrackError(f"{path} lacks COCO's images, annotations or categories.\n{CURE}") from error

    rows: dict[Any, list[list[float]]] = {key: [] for key in images}
    strays = 0
    for index, annotation in enumerate(annotations):
        try:
            if annotation["image_id"] in images:
                rows[annotation["image_id"]].append(row_of(annotation, images[annotation["image_id"]], places))
            else:
                strays += 1
        except (KeyError, TypeError, ValueError, ArithmeticError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise EdgetrackError(f"{path}, {place_of(text, index)}: {cause}.\n{CURE}") from error

    folder = image_folder(path, list(files.values()))
    found = [key for key in images if (folder / files[key]).is_file()]
    if absent := len(images) - len(found) + strays:
        log.warning(f"{path}: {absent} labels have no image in {folder}, and are left out.")
    pictures, labels = [folder / files[key] for key in found], [Labels.of_still(rows[key]) for key in found]
    return Source(path.stem, classes, pictures, labels)


def row_of(annotation: dict, image: dict, places: dict) -> list[float]:
    if annotation["category_id"] not in places:
        raise ValueError(f"class {annotation['category_id']} is not among the categories")
    box = [float(number) for number in annotation["bbox"]]
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2:]) < 0:
        raise ValueError(f"the box {box[:5]} is not left, top, width, height")
    (left, top, width, height), across, down = box, float(image["width"]), float(image["height"])
    if not (0 < across < math.inf and 0 < down < math.inf):
        raise ValueError(f"its image is {across:g} by {down:g}")
    usable = min(width, height) > 0 and not annotation.get("iscrowd")  # COCO itself has a few boxes of no size
    kind = places[annotation["category_id"]] if usable else IGNORED
    return [left / across, top / down, (left + width) / across, (top + height) / down, kind]


def place_of(text: str, index: int) -> str:
    """Where an annotation starts. Only a refusal needs it, so the text is walked again."""
    decoder = json.JSONDecoder()
    at = text.index("[", text.rindex('"annotations"')) + 1
    for remaining in range(index, -1, -1):
        while text[at] in " \t\r\n,":
            at += 1
        if remaining:
            at = decoder.raw_decode(text, at)[1]
    return f"line {text.count(chr(10), 0, at) + 1}, annotation {index + 1}"


def image_folder(path: Path, names: list[str]) -> Path:
    """COCO's own layout, then those that labelling tools export."""
    part, root = path.stem.rpartition("_")[2], path.absolute().parent.parent
    folders = [root / part, root / "images" / part, path.parent, path.parent / "images", root / "images", root]
    for folder in folders:
        if any((folder / name).is_file() for name in names):
            return folder
    raise EdgetrackError(f"none of the images of {path} was found.\nPut them beside it, or in {folders[0]}.")
