"""The synthetic scene, with labels in each format that training reads."""

import json

import numpy as np

from tests.support import scenes

TINY = {
    "stem_channels": 4, "stage_blocks": [1, 1, 1, 1], "width": 32, "heads": 2, "feedforward": 32,
    "encoder_layers": 1, "decoder_layers": 1, "queries": 5, "branch_width": 16, "track_slots": 4,
}  # fmt: skip
CLASSES = ["red", "green"]


def objects(index):
    """Class, left, top, width, height."""
    boxes = scenes.true_boxes(index)
    return [(kind, *boxes[name][:2].tolist(), *np.diff(boxes[name].reshape(2, 2), axis=0)[0].tolist())
            for kind, name in enumerate(CLASSES)]  # fmt: skip


def write_sequence(folder, pictures, video=False):
    (folder / "gt").mkdir(parents=True)
    rows = [(at + 1, kind + 1, *box, 1, kind + 1, 1) for at in range(len(pictures)) for kind, *box in objects(at)]
    np.savetxt(folder / "gt/gt.txt", rows, "%d", ",")
    (folder / "gt/labels.txt").write_text("\n".join(CLASSES))
    if video:
        scenes.write_video(folder / "video.mp4", pictures)
    else:
        scenes.write_frames(folder / "img1", pictures, "{:06}.png")
    return folder


def write_coco(folder, pictures):
    scenes.write_frames(folder / "train", pictures)
    width, height = scenes.SIZE
    numbers = range(1, len(pictures) + 1)
    whole = {
        "images": [{"id": n, "file_name": f"{n}.png", "width": width, "height": height} for n in numbers],
        "annotations": [
            {"image_id": n, "category_id": 10 * kind + 3, "bbox": box} for n in numbers for kind, *box in objects(n - 1)
        ],
        "categories": [{"id": 10 * kind + 3, "name": name} for kind, name in enumerate(CLASSES)],
    }
    (folder / "annotations").mkdir()
    (folder / "annotations/instances_train.json").write_text(json.dumps(whole, indent=1))
    return folder


def write_yolo(folder, pictures):
    scenes.write_frames(folder / "images/train", pictures)
    (folder / "labels/train").mkdir(parents=True)
    for index in range(len(pictures)):
        rows = [(kind, x + w / 2, y + h / 2, w, h) for kind, x, y, w, h in objects(index)]
        np.savetxt(folder / f"labels/train/{index + 1}.txt", rows / np.r_[1, scenes.SIZE, scenes.SIZE], "%.6g")
    (folder / "data.yaml").write_text(f"train: images/train\nnames: {CLASSES}\n")
    return folder


def write_close_up(folder, frames=40):
    """One large object, which even a tiny new network learns to box within seconds."""
    (folder / "gt").mkdir(parents=True)
    rows, pictures = [], []
    for index in range(frames):
        left, top = 10 + 2 * index, 28 + round(20 * np.sin(index / 6))
        image = np.repeat(120 + scenes.texture(0, (128, 160))[..., None], 3, axis=2)
        image[top : top + 70, left : left + 56] = np.dstack(
            [205 + scenes.texture(1, (70, 56)), np.full((70, 56, 2), 10)]
        )
        pictures.append(image.astype(np.uint8))
        rows.append((index + 1, 1, left, top, 56, 70, 1, 1, 1))
    np.savetxt(folder / "gt/gt.txt", rows, "%d", ",")
    (folder / "gt/labels.txt").write_text("crate")
    scenes.write_video(folder / "video.mp4", pictures)
    return folder
