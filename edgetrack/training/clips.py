"""Short clips, cropped, scaled and flipped at random. A still becomes a clip by moving the camera over it."""

import hashlib
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.runtime.preprocess import PADDING
from edgetrack.runtime.settings import Size
from edgetrack.training.data.labels import IGNORED, Source, places_in
from edgetrack.video.folder import read_image

FRAMES = 3  # the fewest in which a path can bend
ZOOM = (0.9, 2.4)  # 1 shows the whole picture
STRETCH = 1.1
SECONDS = (0.1, 0.7)  # between a clip's frames
PAN, PAN_ZOOM = 0.03, 0.04  # the spread of a still's motion in each frame
MIN_IN_VIEW = 0.25


class Truth(NamedTuple):
    """Boxes are centre and size, as shares of the clip's frames."""

    boxes: np.ndarray  # frames, objects, 4
    classes: np.ndarray  # objects
    present: np.ndarray  # frames, objects: within the frame, seen or not
    visible: np.ndarray  # frames, objects: the share that can be seen
    ignored: list[np.ndarray]  # for each frame, boxes in which nothing is right or wrong
    labelled: np.ndarray  # for each of the model's classes, whether this clip's labels cover it


@dataclass(frozen=True)
class Clip:
    source: Source
    frames: list[int]
    size: Size
    scales: np.ndarray  # frames, 2: from shares of the picture to shares of the frame; a negative one flips
    offsets: np.ndarray
    tones: np.ndarray  # frames, 3, 2: the gain and gamma of each colour

    @classmethod
    def drawn(cls, source: Source, number: int, size: Size) -> "Clip":
        """A source's clips depend on nothing else, so runs with other seeds and data can share their features."""
        random = np.random.default_rng([zlib.crc32(source.name.encode(errors="replace")), number])
        frames = frames_of(source, random)
        picture = np.array(size_of(source.pictures[0 if source.fps else frames[0]]))
        zoom, stretch = np.exp(random.uniform(*np.log([ZOOM, (1 / STRETCH, STRETCH)]).T))
        scale = picture / size * math.sqrt(size[0] * size[1] / picture.prod()) * zoom * [stretch, 1]
        middle = source.labels[frames[FRAMES // 2]]
        objects = middle.boxes[middle.classes != IGNORED]
        focus = random.choice(objects).reshape(2, 2).mean(0) if len(objects) else random.random(2)
        half = 0.5 / scale  # of the view, in shares of the picture
        centre = np.clip(focus + random.uniform(-half, half), np.minimum(half, 1 - half), np.maximum(half, 1 - half))
        steps = (np.arange(FRAMES) - FRAMES // 2)[:, None] * (source.fps is None)
        centres = centre + steps * random.normal(0, PAN, 2) / scale
        scales = scale * np.exp(steps * random.normal(0, PAN_ZOOM)) * [random.choice([-1, 1]), 1]
        light = random.normal([-0.05, 0], [0.12, 0.2]) + random.normal(0, 0.05, (FRAMES, 1, 2))
        tones = np.exp(light + random.normal(0, 0.04, (3, 2)))
        return cls(source, frames, size, scales, 0.5 - centres * scales, tones)

    def key(self) -> str:
        """Equal for two clips only if their pixels are."""
        digest = hashlib.sha256(repr((self.size, PADDING)).encode())
        for part in (self.scales, self.offsets, self.tones):
            digest.update(part.tobytes())
        for frame in self.frames:
            digest.update(self.source.pictures[frame].read_bytes())
        return digest.hexdigest()[:24]

    def images(self) -> np.ndarray:
        """Frames, height, width, RGB."""
        pictures = {frame: read_image(self.source.pictures[frame]) for frame in set(self.frames)}
        images = []
        for frame, scale, offset, tone in zip(self.frames, self.scales, self.offsets, self.tones, strict=True):
            whole = np.maximum(np.rint(abs(scale) * self.size), 1).astype(int)
            image = cv2.resize(pictures[frame], whole.tolist(), interpolation=cv2.INTER_AREA)[..., ::-1]
            curves = (255 * tone[:, 0] * np.linspace(0, 1, 256)[:, None] ** tone[:, 1]).clip(0, 255)
            image = cv2.LUT(np.ascontiguousarray(image), curves.round().astype(np.uint8)[:, None])
            gain = scale * self.size / whole
            affine = np.column_stack([np.diag(gain), offset * self.size + (gain - 1) / 2])  # pixels' centres
            images.append(cv2.warpAffine(image, affine, self.size, borderValue=PADDING))
        return np.stack(images)

    def truth(self, classes: Sequence[str]) -> Truth:
        labels = [self.source.labels[frame] for frame in self.frames]
        ids = np.unique(np.concatenate([each.ids[each.classes != IGNORED] for each in labels]))
        places, shape = places_in(classes, self.source.classes), (FRAMES, len(ids))
        boxes, kinds = np.full((*shape, 4), 0.5, np.float32), np.zeros(len(ids), int)
        present, visible, ignored = np.zeros(shape, bool), np.zeros(shape, np.float32), []
        for frame, each in enumerate(labels):
            corners = np.sort(each.boxes.reshape(-1, 2, 2) * self.scales[frame] + self.offsets[frame], 1)
            inside = corners.clip(0, 1)
            in_view = np.diff(inside, axis=1).prod((1, 2)) / np.maximum(np.diff(corners, axis=1).prod((1, 2)), 1e-12)
            # Sequences box the whole of an object, and stills only what shows.
            corners = corners if self.source.fps else inside
            placed = np.hstack([corners.mean(1), corners[:, 1] - corners[:, 0]])
            known = (each.classes != IGNORED) & (places[each.classes] >= 0) & (in_view >= MIN_IN_VIEW)
            objects = ids.searchsorted(each.ids[known])
            boxes[frame, objects], kinds[objects] = placed[known], places[each.classes[known]]
            present[frame, objects], visible[frame, objects] = True, np.minimum(each.visible, in_view)[known]
            ignored.append(placed[~known & (in_view > 0)].astype(np.float32))
        seen, labelled = present.any(0), np.isin(np.arange(len(classes)), places)
        return Truth(boxes[:, seen], kinds[seen], present[:, seen], visible[:, seen], ignored, labelled)


def frames_of(source: Source, random: np.random.Generator) -> list[int]:
    count = len(source.pictures)
    gap = 0 if source.fps is None else max(round(source.fps * math.exp(random.uniform(*np.log(SECONDS)))), 1)
    gap = min(gap, (count - 1) // (FRAMES - 1)) * int(random.choice([-1, 1]))  # backwards is as good
    first = int(random.integers(count - abs(gap) * (FRAMES - 1))) + max(-gap, 0) * (FRAMES - 1)
    return [first + gap * index for index in range(FRAMES)]


@lru_cache(100_000)
def size_of(picture: Path) -> Size:
    height, width = read_image(picture).shape[:2]
    return width, height


def share_out(sources: Sequence[Source], clips: int) -> list[tuple[Source, int]]:
    """About `clips` clips, as source and number. Shares go by the root of length, so that no scene swamps the rest."""
    weights = np.sqrt([len(source.pictures) for source in sources])
    counts = np.ceil(clips * weights / weights.sum()).astype(int)
    return [(source, number) for source, count in zip(sources, counts, strict=True) for number in range(count)]
